// Many threads at once. CI runs these under ThreadSanitizer too.
#include <latch>
#include <thread>

#include "cache/store.hpp"
#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

void on_threads(int count, const std::function<void(int)>& work) {
  std::latch start(count);
  std::vector<std::jthread> threads;
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      start.arrive_and_wait();
      work(i);
    });
  }
}

Image adding_ptx() {
  return Image::from_string(
      ptx_file(".entry add(.param .u64 p) { .reg .u64 %p; ld.param.u64 %p, [p]; red.global.add.u32 "
               "[%p], 1; }"));
}

TEST(Threads, SixteenThatWantOneKernelCompileItOnce) {
  const ScratchFolder folder;
  const Cache shared = Cache::in_memory();
  for (const bool share_memory : {true, false}) {
    std::atomic<int> misses = 0;
    on_threads(16, [&](int) {
      const auto compiled = compile({.text = "__global__ void k() {}"},
                                    {.cache = share_memory ? shared : Cache({folder.path()})});
      EXPECT_EQ(compiled.image.kernels().size(), 1);
      misses += compiled.report.cache == CacheUse::miss ? 1 : 0;
    });
    EXPECT_EQ(misses, 1);
  }
}

TEST(Threads, DifferentKernelsAreMadeAtTheSameTime) {
  const ScratchFolder folder;
  const Cache cache({folder.path()});
  std::latch all_inside(4);
  on_threads(4, [&](int i) {
    cache::store_of(cache).find_or_make(cache::Key("compile", i), [&] {
      all_inside.arrive_and_wait();
      return cache::Entry{};
    });
  });
  EXPECT_EQ(cache.stats().entries, 4);
}

using ThreadsOn = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(ThreadsOn);

TEST_P(ThreadsOn, OneFamilySelectWhileAnotherTunes) {
  const KernelFamily family(gpu(), {.kernel = "add",
                                    .code = adding_ptx(),
                                    .parameters = {{"BLOCK", {1, 2, 4, 8}}},
                                    .shape = [](const Variant& v, const Dim3& size) {
                                      return LaunchConfig{size.x / v["BLOCK"], v["BLOCK"]};
                                    }});
  const auto total = gpu().zeros<int>(2);
  on_threads(8, [&](int i) {
    if (i == 0) family.tune(8, [&](const Selection& add) { add.launch(total.subview(1)); });
    const Stream stream = gpu().create_stream();
    for (int round = 1; round <= 10; ++round) family.best(8 * round).launch_on(stream, total);
  });
  EXPECT_EQ(total.download()[0], 8 * 8 * 55);
}

TEST_P(ThreadsOn, OneContextCaptureLoadFreeAndAreProfiled) {
  const auto total = gpu().zeros<int>(1);
  const Profiler profiler(gpu());
  const Graph shared =
      gpu().capture([&] { gpu().load(adding_ptx()).function("add").launch({}, total); });
  on_threads(8, [&](int i) {
    const auto phase = profiler.phase("thread " + std::to_string(i));
    for (int round = 0; round < 5; ++round) {
      const Function add = gpu().load(adding_ptx()).function("add");
      const auto scratch = gpu().allocate<int>(10);
      gpu().capture([&] { add.launch({.block = 10}, total); }).launch();
      shared.set_arguments(0, total);
      shared.launch();
      gpu().synchronize();
    }
  });
  EXPECT_THAT(total.download(), ElementsAre(8 * 5 * 11));
  EXPECT_EQ(profiler.rows().size(), 8 * 5 * 2);
  EXPECT_EQ(profiler.phases().size(), 8);
}

TEST(Threads, TheEmulatorsBlocksShareMemoryAndAHeap) {
  const Context context(Device::emulator({.sanitize = true, .threads = 4}));
  const auto total = context.zeros<int>(2);
  const Module module = context.load(Source{.text = R"(__global__ void k(int* total) {
      volatile int* own = (int*)malloc(4);
      for (*own = 0; *own < 50; *own = *own + 1) atomicAdd(total, 1);
      free((void*)own);
      total[1] = 7; })"});
  module.function("k").launch({.grid = 200, .block = 2}, total);
  EXPECT_THAT(total.download(), ElementsAre(200 * 2 * 50, 7));
}

TEST(Threads, TheHostsSinkGetsOneMessageAtATime) {
  const CapturedLog log;
  set_log_level(LogLevel::debug);
  on_threads(8, [](int) { static_cast<void>(Context(Device::emulator()).load(adding_ptx())); });
  set_log_level(LogLevel::warning);
  EXPECT_THAT(log.lines, testing::Contains(HasSubstr("loaded <memory>")).Times(8));
}

}  // namespace
}  // namespace ptxrt::test

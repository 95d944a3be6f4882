// Destroying an object neither waits for the context nor invalidates a stream capture.
#include <atomic>
#include <thread>

#include "common/devices.hpp"
#include "runtime/fake_driver.hpp"

namespace ptxrt::test {
namespace {

Image idle_kernel() { return Image::from_string(ptx_file(".entry idle() { ret; }")); }

/// The calls that a real driver would answer only once the whole context is idle.
std::vector<std::string>& synchronising_calls() {
  static std::vector<std::string> calls;
  return calls;
}

template <auto Entry>
void record_calls_of(driver::Table& table) {
  (table.*Entry).function = [](auto... arguments) {
    synchronising_calls().emplace_back((emulator::table().*Entry).symbol);
    return (emulator::table().*Entry)(arguments...);
  };
}

driver::Table& recording_table() {
  synchronising_calls().clear();
  driver::Table& table = new_table();
  record_calls_of<&driver::Table::synchronize>(table);
  record_calls_of<&driver::Table::free>(table);
  record_calls_of<&driver::Table::free_pinned>(table);
  record_calls_of<&driver::Table::module_unload>(table);
  return table;
}

TEST(DeferredReleases, WaitUntilTheCallerSynchronises) {
  const Context context(device_of(recording_table()));
  const std::size_t before = context.memory().free_bytes;
  static_cast<void>(context.allocate<int>(1000));
  EXPECT_EQ(context.memory().free_bytes, before);
  static_cast<void>(context.allocate_pinned<int>(1));
  static_cast<void>(context.load(idle_kernel()));
  EXPECT_THAT(synchronising_calls(), IsEmpty());
  context.synchronize();
  EXPECT_THAT(synchronising_calls(),
              ElementsAre("cuCtxSynchronize", "cuMemFree_v2", "cuMemFreeHost", "cuModuleUnload"));
  EXPECT_EQ(context.memory().free_bytes, before);
}

TEST(DeferredReleases, HappenWhenTheContextEnds) {
  static_cast<void>(Context(device_of(recording_table())).allocate<int>(1));
  EXPECT_THAT(synchronising_calls(), ElementsAre("cuMemFree_v2"));
}

TEST(DeferredReleases, HappenWhenAnAllocationNeedsTheMemory) {
  driver::Table& table = recording_table();
  const Context context(device_of(table));
  static_cast<void>(context.allocate<int>(1));
  table.allocate.function = [](CUdeviceptr* address, std::size_t bytes) {
    return synchronising_calls().empty() ? CUDA_ERROR_OUT_OF_MEMORY
                                         : emulator::table().allocate(address, bytes);
  };
  EXPECT_THAT(context.upload(std::array{7}).download(), ElementsAre(7));
}

TEST(DeferredReleases, HoldBackAtMostASixteenthOfTheMemory) {
  constexpr std::size_t mib = 1U << 20U;
  driver::Table& table = recording_table();
  table.device_memory.function = [](std::size_t* bytes, CUdevice) {
    *bytes = 64 * mib;
    return CUDA_SUCCESS;
  };
  const Context context(device_of(table));
  static_cast<void>(context.allocate<char>(4 * mib));
  EXPECT_THAT(synchronising_calls(), IsEmpty());
  static_cast<void>(context.allocate<char>(1));
  EXPECT_THAT(synchronising_calls(), ElementsAre("cuMemFree_v2", "cuMemFree_v2"));
}

class DeferredReleasesOnGpu : public OnGpu {
 protected:
  /// One of each kind of object, each used once. The pool memory belongs to `stream`.
  [[nodiscard]] auto used_objects(const Stream& stream) const {
    const Function idle = gpu().load(idle_kernel()).function("idle");
    auto objects =
        std::optional(std::tuple(gpu().zeros<int>(1 << 20), gpu().allocate_pinned<int>(10),
                                 gpu().allocate_async<int>(10, stream), idle, gpu().create_stream(),
                                 gpu().create_event(), gpu().capture([&] { idle.launch({}); })));
    idle.launch({.stream = std::get<Stream>(*objects)});
    std::get<Graph>(*objects).launch();
    gpu().synchronize();
    return objects;
  }

  /// Calls the driver as a host program would, past the library.
  template <class Entry, class... Arguments>
  CUresult as_host(Entry driver::Table::*entry, Arguments... arguments) const {
    const driver::Table& table = detail::installed_driver();
    CUcontext context = gpu().native();
    table.push_current(context);
    const CUresult result = (table.*entry)(arguments...);
    table.pop_current(&context);
    return result;
  }
};

TEST_F(DeferredReleasesOnGpu, ReturnWhileAKernelRunsAndLeaveItsMemoryAlone) {
  // The kernel gives up after some seconds, so a release that waits fails the test and does not
  // hang.
  auto gated = std::optional(load_cuda(R"(
    __global__ void gated(volatile int* gate, const int* in, int* out) {
      for (const long long start = clock64(); *gate == 0;) {
        if (clock64() - start > 20'000'000'000) return;
      }
      *out = *in;
    })")
                                 .function("gated"));
  const auto gate = gpu().allocate_pinned<int>(1);
  const auto out = gpu().zeros<int>(1);
  const Stream stream = gpu().create_stream({.non_blocking = true});
  auto in = gpu().upload(std::array{42});
  auto objects = used_objects(stream);
  gate[0] = 0;
  gated->launch({.stream = stream}, gate.data(), in, out);

  objects.reset();
  gated.reset();
  in = {};
  const auto reuser = gpu().upload(std::array{-1});
  EXPECT_FALSE(stream.is_done());
  std::atomic_ref(gate[0]).store(1);
  EXPECT_THAT(out.download(stream), ElementsAre(42));
}

TEST_F(DeferredReleasesOnGpu, LeaveAHostsCaptureIntact) {
  const CapturedLog log;
  for (const auto mode : {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                          CU_STREAM_CAPTURE_MODE_RELAXED}) {
    for (const bool on_other_thread : {false, true}) {
      const Stream stream = gpu().create_stream();
      auto objects = used_objects(stream);
      const auto release = [&] {
        objects.reset();
        // More than is ever held back, so the driver is called for all of it.
        static_cast<void>(gpu().allocate<char>(gpu().memory().total_bytes / 15));
      };
      ASSERT_EQ(as_host(&driver::Table::begin_capture, stream.native(), mode), CUDA_SUCCESS);
      on_other_thread ? std::thread(release).join() : release();
      CUgraph graph = nullptr;
      ASSERT_EQ(as_host(&driver::Table::end_capture, stream.native(), &graph), CUDA_SUCCESS)
          << "mode " << mode << (on_other_thread ? ", on another thread" : "");
      as_host(&driver::Table::graph_destroy, graph);
    }
  }
  EXPECT_THAT(log.lines, IsEmpty());
}

}  // namespace
}  // namespace ptxrt::test

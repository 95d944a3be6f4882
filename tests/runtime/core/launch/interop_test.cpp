// Working inside a host program that has its own CUDA state, forks, or exits with objects alive.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "common/devices.hpp"
#include "driver/table.hpp"

namespace ptxrt::test {
namespace {

using Interop = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Interop);

constexpr const char* interop_kernels = R"(
  __global__ void twice(float* p) { p[threadIdx.x] *= 2; }
  __global__ void stray(float* p) { p[1ULL << 40] = 0; })";

TEST_P(Interop, BorrowsMemoryStreamsAndEventsWithoutOwningThem) {
  const auto memory = gpu().upload(std::array{1.0F, 2.0F});
  const Stream stream = gpu().create_stream({.priority = 1});
  const Event event = gpu().create_event();
  const Function twice = load_cuda(interop_kernels).function("twice");
  for (CUstream_st* native : {stream.native(), static_cast<CUstream_st*>(nullptr)}) {
    const Stream borrowed = gpu().borrow_stream(native);
    twice.launch({.block = 2, .stream = borrowed}, gpu().borrow_memory(memory.data(), 2));
    gpu().borrow_event(event.native()).record(borrowed);
    EXPECT_EQ(borrowed.priority(), native != nullptr ? 1 : 0);
  }
  event.synchronize();
  EXPECT_THAT(memory.download(stream), ElementsAre(4, 8));

  std::array<float, 2> host{};
  EXPECT_THAT(message_of([&] { return gpu().borrow_memory(host.data(), 2); }),
              HasSubstr("is it a host pointer?"));
  EXPECT_THAT(message_of([&] { return gpu().borrow_memory(memory.data(), std::size_t{1} << 36U); }),
              HasSubstr("beyond their allocation"));
}

TEST_P(Interop, TheFirstFaultIsRememberedWithTheLaunchesBeforeIt) {
  in_new_process([&] {
    const CapturedLog log;
    {
      const auto x = gpu().zeros<float>(1);
      const Module module = load_cuda(interop_kernels);
      EXPECT_FALSE(gpu().fault());
      for (int i = 0; i < 3; ++i) module.function("twice").launch({}, x);
      module.function("stray").launch({}, x);
      const std::string latest = "launched before it, the latest last: twice (3 times), stray";
      EXPECT_THAT(message_of([&] { gpu().synchronize(); }),
                  AllOf(HasSubstr(latest), HasSubstr("cannot be used again")));
      EXPECT_THAT(message_of([&] { return gpu().allocate<int>(1); }),
                  AllOf(HasSubstr("because earlier a kernel faulted"), HasSubstr(latest)));
      EXPECT_THAT(gpu().fault().value(), HasSubstr("ILLEGAL_ADDRESS"));
    }
    EXPECT_THAT(log.lines, IsEmpty());
  });
}

TEST_P(Interop, GoesOnAfterMemoryRunsOut) {
  const std::size_t all = gpu().memory().total_bytes;
  const auto held = gpu().allocate<char>(1000);
  EXPECT_EQ(thrown_by([&] { return gpu().allocate<char>(all); }).kind(), ErrorKind::out_of_memory);
  EXPECT_THAT(gpu().upload(std::array{5}).download(), ElementsAre(5));
}

[[noreturn]] void exit_with_statics(bool on_gpu) {
  // Made before the driver starts, and so destroyed after it has shut down.
  static std::optional<std::tuple<Buffer<float>, Function, Stream, Graph>> late;
  const Context context(on_gpu ? Device(0) : Device::emulator());
  late.emplace(context.zeros<float>(1),
               context.load(Source{.text = interop_kernels}).function("twice"),
               context.create_stream(), context.capture([] {}));
  std::get<1>(*late).launch({}, std::get<0>(*late));
  std::exit(0);
}

TEST_P(Interop, StaticObjectsEndQuietly) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_statics(GetParam() == Where::gpu), testing::ExitedWithCode(0),
              testing::Eq(""));
}

using InteropOnGpu = OnGpu;

TEST_F(InteropOnGpu, AForkedChildIsToldWhy) {
  const auto x = gpu().upload(std::array{1});
  const pid_t child = fork();
  if (child == 0) {
    const auto messages = {message_of([&] { return x.download(); }),
                           message_of([] { return Context(); })};
    _exit(std::ranges::all_of(messages, testing::Matches(HasSubstr("was forked"))) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_THAT(x.download(), ElementsAre(1));
}

/// A function of a library that the host would have linked, expected to succeed.
template <class... Arguments>
void host_calls(const support::SharedLibrary& library, const char* symbol, Arguments... arguments) {
  EXPECT_EQ(library.find<int(Arguments...)>(symbol)(arguments...), 0) << symbol;
}

TEST_F(InteropOnGpu, WorksInAContextOfTheHostsOwn) {
  const support::SharedLibrary cuda("libcuda.so.1");
  EXPECT_THAT(message_of([] { return Context::current(); }), HasSubstr("no current context"));
  CUcontext theirs = nullptr;
  host_calls(cuda, "cuCtxCreate_v2", &theirs, 0U, 0);
  {
    const Context borrowed = Context::current();
    EXPECT_EQ(borrowed.native(), theirs);
    const auto x = Context::borrow(theirs).upload(std::array{3.0F});
    const auto ours = gpu().upload(std::array{3.0F});
    const Function twice = borrowed.load(Source{.text = interop_kernels}).function("twice");
    twice.launch({}, x);
    load_cuda(interop_kernels).function("twice").launch({}, ours);
    EXPECT_EQ(x.download(), ours.download());
    EXPECT_THAT(x.download(), ElementsAre(6));
    EXPECT_THAT(message_of([&] { twice.launch({}, ours); }), HasSubstr("is memory of a context"));
    EXPECT_THAT(message_of([&] { return gpu().borrow_stream(borrowed.default_stream().native()); }),
                HasSubstr("another context"));
    EXPECT_EQ(Context::current().native(), theirs);
  }
  host_calls(cuda, "cuCtxSynchronize");
  host_calls(cuda, "cuCtxDestroy_v2", theirs);
}

TEST_F(InteropOnGpu, SharesBuffersAndAStreamWithTheRuntimeApiAndCublas) {
  const auto beside_nvrtc = [](const std::string& name) {
    return support::SharedLibrary(nvrtc_info().path.parent_path() /
                                  (name + ".so." + std::to_string(nvrtc_info().version.major)));
  };
  const auto runtime = beside_nvrtc("libcudart");
  const auto cublas = beside_nvrtc("libcublas");
  if (!runtime || !cublas) GTEST_SKIP() << "needs the CUDA runtime and cuBLAS";

  std::jthread([&] {
    CUstream stream = nullptr;
    float* theirs = nullptr;
    void* blas = nullptr;
    std::array values{1.0F, 2.0F};
    host_calls(runtime, "cudaStreamCreateWithFlags", &stream, 1U);
    host_calls(runtime, "cudaMalloc", &theirs, sizeof values);
    host_calls(runtime, "cudaMemcpyAsync", theirs, values.data(), sizeof values, 1, stream);
    host_calls(cublas, "cublasCreate_v2", &blas);
    host_calls(cublas, "cublasSetStream_v2", blas, stream);

    const Context borrowed = Context::current();
    EXPECT_EQ(borrowed.native(), gpu().native());
    const auto ours = gpu().upload(std::array{10.0F, 20.0F});
    const Function twice = load_cuda(interop_kernels).function("twice");
    const LaunchConfig config{.block = 2, .stream = borrowed.borrow_stream(stream)};
    const float three = 3;
    twice.launch(config, borrowed.borrow_memory(theirs, 2));
    host_calls(cublas, "cublasSaxpy_v2", blas, 2, &three, theirs, 1, ours.data(), 1);
    twice.launch(config, ours);
    host_calls(runtime, "cudaMemcpyAsync", values.data(), ours.data(), sizeof values, 2, stream);
    host_calls(runtime, "cudaStreamSynchronize", stream);
    EXPECT_THAT(values, ElementsAre(32, 64));

    host_calls(cublas, "cublasDestroy_v2", blas);
    host_calls(runtime, "cudaFree", theirs);
    host_calls(runtime, "cudaStreamDestroy", stream);
  }).join();
}

}  // namespace
}  // namespace ptxrt::test

#include <thread>

#include "common/devices.hpp"
#include "context/context_state.hpp"

namespace ptxrt::test {
namespace {

using Contexts = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(Contexts);

CUcontext current_on(const Context& context) {
  CUcontext current = nullptr;
  detail::Access::state(context)->driver().get_current(&current);
  return current;
}

constexpr const char* adds = "__global__ void add(int* p, int n) { atomicAdd(p, n); }";

TEST_P(Contexts, AnyThreadMayUseOneAndIsLeftAsItWas) {
  const auto add = load_cuda(adds).function("add");
  const auto total = gpu().zeros<int>(1);
  {
    std::vector<std::jthread> threads;
    for (int i = 1; i <= 8; ++i) {
      threads.emplace_back([&, i] {
        const Stream stream = gpu().create_stream();
        add.launch({.block = 10, .stream = stream}, total, i);
        stream.synchronize();
        EXPECT_EQ(current_on(gpu()), nullptr);
      });
    }
  }
  EXPECT_THAT(total.download(), ElementsAre(360));
}

TEST_P(Contexts, TwoOnOneDeviceShareThePrimaryContext) {
  const Context again(gpu().device());
  EXPECT_EQ(again.native(), gpu().native());
  const auto total = again.zeros<int>(1);
  load_cuda(adds).function("add").launch({}, total, 5);
  EXPECT_THAT(total.download(), ElementsAre(5));
}

TEST_P(Contexts, DestroyingWhatQueuedWorkUsesIsSafe) {
  const auto out = gpu().zeros<int>(1);
  const Stream stream = gpu().create_stream({.non_blocking = true});
  const int rounds = gpu().device().is_emulated() ? 10 : 200000;
  load_cuda("__global__ void k(volatile int* in, int n, int* out) { while (n--) *out += *in; }")
      .function("k")
      .launch({.stream = stream}, gpu().upload(std::array{2}), rounds, out);
  const auto reuser = gpu().upload(std::array{1000});
  EXPECT_THAT(out.download(stream), ElementsAre(2 * rounds));
}

TEST_P(Contexts, ADownloadWithoutAStreamWaitsForEveryBlockingStream) {
  const Function count =
      load_cuda("__global__ void k(volatile int* out, int n) { while (n--) *out = *out + 1; }")
          .function("k");
  const int rounds = gpu().device().is_emulated() ? 10 : 50000;
  const auto out = gpu().zeros<int>(2);
  const Stream other = gpu().create_stream();
  count.launch({}, out, rounds);
  count.launch({.stream = other}, out.subview(1), 2 * rounds);
  EXPECT_THAT(out.download(), ElementsAre(rounds, 2 * rounds));
}

TEST_P(Contexts, TheDevicesLimitsAreThePublishedOnes) {
  const Device device = gpu().device();
  EXPECT_EQ(DeviceLimits::of(device.arch()), device.limits());
  EXPECT_GT(device.properties().sm_count, 0);
  EXPECT_GE(device.properties().driver, (Version{12, 0}));
  EXPECT_EQ(device.has(Feature::tensor_cores), device.arch().number >= 80);
}

TEST(Context, ChildrenKeepTheirParentsAlive) {
  const auto [add, total] = [] {
    const Context context(Device::emulator({.arch = 89}));
    const Module module =
        context.load(Source{.text = std::string(adds) + "__device__ int total = 4;"});
    return std::pair(module.function("add"), module.global<int>("total"));
  }();
  add.launch({}, total, 3);
  EXPECT_THAT(total.download(), ElementsAre(7));
}

TEST(Context, TheCallersOwnContextIsRestored) {
  const Context ours(Device::emulator());
  const Context callers(Device::emulator({.arch = 86}));
  const driver::Table& table = detail::Access::state(callers)->driver();
  table.push_current(callers.native());
  EXPECT_THAT(ours.upload(std::array{1}).download(), ElementsAre(1));
  EXPECT_EQ(current_on(callers), callers.native());
  CUcontext popped = nullptr;
  table.pop_current(&popped);
}

TEST(Device, TheEnvironmentChoosesAndTheEmulatorIsNeverTheDefault) {
  {
    const ScopedVariable chosen("PTXRT_DEVICE", "emulator:sm_90");
    EXPECT_EQ(Context().device(), Device::emulator({.arch = 90}));
    EXPECT_TRUE(Context().device().has(Feature::wgmma));
  }
  {
    const ScopedVariable chosen("PTXRT_DEVICE", "fastest");
    EXPECT_THAT(message_of(Device::preferred),
                HasSubstr("PTXRT_DEVICE: 'fastest' is not a device"));
  }
  const ScopedVariable unset("PTXRT_DEVICE", std::nullopt);
  if (Device::all().empty()) {
    EXPECT_EQ(thrown_by(Device::preferred).kind(), ErrorKind::no_device);
  } else {
    EXPECT_EQ(Device::preferred(), Device(0));
  }
}

TEST(Device, NumbersAndArchitecturesAreChecked) {
  EXPECT_THAT(message_of([] { return Device(99); }), HasSubstr("device 99 is out of range"));
  EXPECT_EQ(thrown_by([] { return Device(-1); }).kind(), ErrorKind::usage);
  EXPECT_THAT(message_of([] { return Device::emulator({.arch = 55}); }),
              HasSubstr("limits of sm_55"));
  EXPECT_EQ(Device::emulator().arch(), Arch(80));
}

}  // namespace
}  // namespace ptxrt::test

#include <nlohmann/json.hpp>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

using testing::Gt;

class Profiling : public OnBothDevices {
 protected:
  [[nodiscard]] Function spin() const {
    return load_cuda("__global__ void spin(volatile int* p, int n) { while (n--) *p = n; }")
        .function("spin");
  }
};
PTXRT_ON_BOTH_DEVICES(Profiling);

TEST_P(Profiling, GivesARowForEachLaunchWithWhatLedToIt) {
  const Profiler profiler(gpu());
  const Function kernel = spin();
  const auto x = gpu().upload(std::vector<int>(1000));
  kernel.launch({.grid = {2, 3}, .block = 32}, x, 1);
  EXPECT_THROW(kernel.launch({.block = 0}, x, 1), LaunchError);
  for (const int spins : {20000, 40000}) {
    const auto outer = profiler.phase("solve");
    const auto inner = profiler.phase("step");
    kernel.launch({}, x, spins);
    EXPECT_EQ(x.download()[0], 0);
  }

  const auto rows = profiler.rows();
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[0], testing::FieldsAre("spin", "", 1, Gt(0), Gt(0), Gt(0), 0, 6, 32));
  EXPECT_THAT(rows[1], testing::FieldsAre("spin", "step", 1, 0, 0, Gt(0), Gt(0), 1, 1));
  const double mean_ms = (rows[1].execution_ms + rows[2].execution_ms) / 2;
  EXPECT_EQ(profiler.averages().at(1).repeats, 2);
  EXPECT_NEAR(profiler.averages().at(1).execution_ms, mean_ms, 1e-9);
  EXPECT_THAT(profiler.phases(), ElementsAre(testing::FieldsAre("solve", 2, Gt(0), Gt(mean_ms)),
                                             testing::FieldsAre("step", 2, Gt(0), Gt(mean_ms))));
  EXPECT_THAT(testing::PrintToString(profiler),
              AllOf(HasSubstr("execution ms"), HasSubstr("spin in step"), HasSubstr("solve")));

  profiler.clear();
  EXPECT_THAT(profiler.rows(), IsEmpty());
}

TEST_P(Profiling, WritesATrackForEachStreamAndSeesAGraphAsOneLaunch) {
  const Function kernel = spin();
  const auto x = gpu().zeros<int>(1);
  const Stream other = gpu().create_stream();
  kernel.launch({}, x, 1);
  const Profiler profiler(gpu());
  EXPECT_THAT(message_of([&] { const Profiler second(gpu()); }), HasSubstr("already"));
  gpu().capture([&] { kernel.launch({}, x, 1); }).launch();
  const auto phase = profiler.phase("not \"over\" yet");
  kernel.launch({.stream = other}, x, 1);

  const ScratchFolder folder;
  profiler.write_trace(folder / "trace.json");
  std::vector<std::string> on_device;
  const auto trace = nlohmann::json::parse(folder.read("trace.json"));
  for (const auto& event : trace.at("traceEvents")) {
    if (event["ph"] != "X" || event["pid"] != 2) continue;
    EXPECT_GT(event["dur"], 0);
    on_device.push_back(event["name"].get<std::string>() + " on " + event["tid"].dump());
  }
  EXPECT_THAT(on_device, ElementsAre("graph [spin] on 1", "spin on 2"));
}

TEST(Profiler, ATraceKeepsAnyName) {
  const Context context(Device::emulator());
  const Profiler profiler(context);
  static_cast<void>(profiler.phase("a \"b\"\\\n\x01 \u00e9 \xE9"));

  const ScratchFolder folder;
  profiler.write_trace(folder / "trace.json");
  const auto trace = nlohmann::json::parse(folder.read("trace.json"));
  EXPECT_EQ(trace.at("traceEvents").back().at("name"), "a \"b\"\\\n\x01 \u00e9 \uFFFD");
}

TEST(Profiler, ListsPhasesInLinearTime) {
  // A search for each name would outlast the test's time limit.
  constexpr std::size_t count = 300'000;
  const auto name = [](std::size_t i) { return std::string(200, 'p') + std::to_string(count + i); };
  const Context context(Device::emulator());
  const Profiler profiler(context);
  for (std::size_t i = 0; i <= count; ++i) static_cast<void>(profiler.phase(name(i % count)));
  const auto phases = profiler.phases();
  ASSERT_EQ(phases.size(), count);
  EXPECT_EQ(phases.front().repeats, 2);
  EXPECT_EQ(phases.back().name, name(count - 1));
}

}  // namespace
}  // namespace ptxrt::test

// What keeps a tuning from naming a wrong winner, and from losing its trials.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

class RightWinner : public OnBothDevices {
 protected:
  void SetUp() override {
    OnBothDevices::SetUp();
    if (!IsSkipped()) out = gpu().zeros<float>(2);
  }

  /// A family of `void k(float* out)`, with the parameter B as its block size.
  [[nodiscard]] static FamilyDefinition defined(const std::string& prelude, const std::string& body,
                                                std::vector<Setting> blocks = {1, 2}) {
    return {.kernel = "k",
            .code = Source{.text = prelude + "\n__global__ void k(float* out) { " + body + " }"},
            .parameters = {{"B", std::move(blocks)}},
            .shape = [](const Variant& v, const Dim3&) { return LaunchConfig{.block = v["B"]}; }};
  }

  TuneReport tune(const KernelFamily& family, TuneOptions options = {}) {
    if (options.outputs.empty() && options.scratch.empty()) options.outputs = {out};
    return family.tune(
        1, [&](const Selection& kernel) { kernel.launch(out); }, options);
  }

  TuneReport tune(const FamilyDefinition& definition, const TuneOptions& options = {}) {
    return tune(KernelFamily(gpu(), definition), options);
  }

  static std::vector<std::string> outcomes(const TuneReport& report) {
    std::vector<std::string> all;
    for (const Trial& trial : report.trials)
      all.push_back(trial.variant.text("B") + " " + std::string(to_string(trial.status)));
    std::ranges::sort(all);
    return all;
  }

  Buffer<float> out;
};
PTXRT_ON_BOTH_DEVICES(RightWinner);

TEST_P(RightWinner, EveryRunStartsFromTheModulesVariablesAndLeavesThemAsTheyWere) {
  const KernelFamily family(
      gpu(), defined("__device__ int next = 5;", "if (atomicAdd(&next, 1) == 5) out[0] = 7;"));
  std::vector<float> seen;
  const auto run = [&](const Selection& kernel) {
    kernel.launch(out);
    seen.push_back(out.download()[0]);
  };
  EXPECT_EQ(family.tune(1, run, {.outputs = {out}, .repeats = 3}).warning, "");
  EXPECT_THAT(seen, AllOf(testing::SizeIs(testing::Ge(8)), testing::Each(7)));
  EXPECT_THAT(family.best(1).module().global<int>("next").download(), ElementsAre(5));
}

TEST_P(RightWinner, AScratchBufferIsRestoredButNotChecked) {
  std::vector<float> seen;
  const KernelFamily family(gpu(), defined("", "if (threadIdx.x == 0) out[0] += B;"));
  const auto run = [&](const Selection& kernel) {
    seen.push_back(out.download()[0]);
    kernel.launch(out);
  };
  EXPECT_THAT(outcomes(family.tune(1, run, {.repeats = 2, .scratch = {out}})),
              ElementsAre("1 measured", "2 measured"));
  EXPECT_THAT(seen, testing::Each(0));
}

TEST_P(RightWinner, VariablesCanBeSetAndAnUntouchedOutputIsAWarning) {
  const KernelFamily family(gpu(), defined("__constant__ float w[2];", "out[0] = w[0] * B;"));
  EXPECT_THAT(tune(family).warning, HasSubstr("leaves output 1 all zeros"));
  const TuneReport report = tune(family, {.variables = {{"w", std::array{2.0F}}}});
  EXPECT_THAT(outcomes(report), ElementsAre("1 measured", "2 wrong_result"));
  EXPECT_EQ(report.warning, "");
  EXPECT_THAT(family.best(1).module().global<float>("w").download(), ElementsAre(0, 0));
  EXPECT_THAT(message_of([&] {
                return tune(family, {.variables = {{"w", std::vector<double>(2)}}});
              }),
              HasSubstr("has 8 bytes, but is set to 16"));
  EXPECT_THAT(thrown_by<NameError>([&] {
                return tune(family, {.variables = {{"weight", std::array{1}}}});
              }).what(),
              HasSubstr("weight"));
}

TEST_P(RightWinner, ANanInTheReferenceIsNeverTrustedInSilence) {
  const auto some = defined("", "out[0] = B == 1 ? out[1] / out[1] : 1;");
  const TuneReport doubtful = tune(some);
  EXPECT_FALSE(doubtful.winner);
  EXPECT_THAT(doubtful.warning, HasSubstr("no winner, since B=1 gives NaN"));
  EXPECT_EQ(tune(some, {.reference = Variant{{"B", 2}}}).winner.value().variant["B"], 2);

  const TuneReport all = tune(defined("", "out[0] = out[1] / out[1];"));
  EXPECT_TRUE(all.winner);
  EXPECT_THAT(all.warning, HasSubstr("gives NaN in 1 element of output 1"));
}

TEST_P(RightWinner, ACallbackJudgesInPlaceOfAReference) {
  const TuneReport report =
      tune(defined("", "out[0] = B;", {1, 2, 3}),
           {.verify = [&](const Selection&) { return out.download()[0] < 2 ? "too small" : ""; }});
  EXPECT_THAT(outcomes(report), ElementsAre("1 wrong_result", "2 measured", "3 measured"));
  EXPECT_EQ(report.trials.back().reason, "too small");
  EXPECT_FALSE(report.reference);
}

TEST_P(RightWinner, ParametersThatChangeNothingOrClashAreNamed) {
  FamilyDefinition definition = defined("#define TILE 4", "out[0] = TILE;");
  definition.parameters.push_back({"TILE", {1, 2}});
  EXPECT_THAT(tune(definition).warning, AllOf(HasSubstr("source.cu:1 redefines the parameter TILE"),
                                              HasSubstr("differ only in TILE have the same code"),
                                              Not(HasSubstr("only in B"))));

  EXPECT_THAT(tune(defined("template <int B> struct Sum {};", "", {1})).trials.at(0).reason,
              HasSubstr("the parameter B is a macro, which clashes"));
  EXPECT_THAT(tune(defined("static_assert(B == 2);", "", {1})).trials.at(0).reason,
              AllOf(HasSubstr("static assertion"), Not(HasSubstr("clashes"))));
}

TEST_P(RightWinner, AStoppedTuningResumesUnlessItsSetUpHasChanged) {
  const auto definition = defined("", "out[0] = B == 3 ? 2 : 1;", {1, 2, 3, 4});
  std::vector<std::int64_t> tried;
  TuneOptions options{.progress = [&](const Trial& trial, std::size_t,
                                      std::size_t) { tried.push_back(trial.variant["B"]); },
                      .resume = "first",
                      .stop = [&] { return tried.size() == 2; }};
  const KernelFamily stopped(gpu(), definition);
  EXPECT_EQ(tune(stopped, options).trials.size(), 2);
  const auto saved = TuningResults::from_json(stopped.tuning().to_json());

  options.stop = {};
  const TuneReport report = tune(KernelFamily(gpu(), definition, saved), options);
  EXPECT_THAT(tried, ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(report.resumed, 2);
  EXPECT_THAT(outcomes(report),
              ElementsAre("1 measured", "2 measured", "3 wrong_result", "4 measured"));

  const auto narrower =
      tune(KernelFamily(gpu(), defined("", "out[0] = B == 3 ? 2 : 1;", {2, 8}), saved), options);
  EXPECT_EQ(narrower.resumed, 1);
  EXPECT_EQ(narrower.winner.value().trials.size(), 3) << "B=1 stays saved";

  const auto resumed_after =
      [&](const std::function<void(TuneOptions&, FamilyDefinition&)>& change) {
        auto [other_options, other_definition] = std::pair(options, definition);
        change(other_options, other_definition);
        other_options.max_trials = 1;
        return tune(KernelFamily(gpu(), other_definition, saved), other_options).resumed;
      };
  EXPECT_EQ(resumed_after([](auto&, auto&) {}), 2);
  EXPECT_EQ(resumed_after([](auto& o, auto&) { o.resume = "second"; }), 0);
  EXPECT_EQ(resumed_after([](auto& o, auto&) { o.resume.reset(); }), 0);
  EXPECT_EQ(resumed_after([](auto& o, auto&) { o.tolerance = 2; }), 0);
  EXPECT_EQ(resumed_after([&](auto& o, auto&) { o.outputs = {{out, std::array{1.0F, 0.0F}}}; }), 0);
  EXPECT_EQ(resumed_after([](auto&, auto& d) { d.compile.define("OTHER"); }), 0);
}

TEST_P(RightWinner, TheLeadersAreTimedAgainInTurns) {
  // Both were lucky in the trials that are taken over. Only a new timing can tell them apart.
  const KernelFamily family(
      gpu(),
      defined("", "for (int n = B == 1 ? 100000 : 1; n != 0; --n) *(volatile float*)out = 1;",
              {1, 2, 3}));
  std::vector<std::int64_t> runs;
  const TuneReport report =
      tune(family, {.repeats = 3,
                    .known_trials = {{{{"B", 1}}, TrialStatus::measured, 1e-6},
                                     {{{"B", 2}}, TrialStatus::measured, 1.1e-6},
                                     {{{"B", 3}}, TrialStatus::measured, 1e6}},
                    .before_run = [&](const Variant& variant) { runs.push_back(variant["B"]); }});
  EXPECT_THAT(runs, ElementsAre(1, 1, 2, 1, 2, 1, 2, 1, 2));
  EXPECT_EQ(report.winner.value().variant["B"], 2);
}

TEST_P(RightWinner, AVariantThatIsFarBehindIsTimedOnce) {
  const auto run = [&](const Selection& kernel) {
    kernel.launch(out);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  };
  const TuneReport report =
      KernelFamily(gpu(), defined("", ""))
          .tune(1, run, {.known_trials = {{{{"B", 1}}, TrialStatus::measured, 0.01}}});
  EXPECT_EQ(report.trials.at(1).runs_ms.size(), 1);
}

TEST_P(RightWinner, FlushingOverwritesTwiceTheL2CacheBeforeEachRun) {
  if (gpu().device().is_emulated()) GTEST_SKIP() << "the emulator has no cache";
  const KernelFamily family(gpu(), defined("", "out[0] = 1;", {1}));
  const Profiler profiler(gpu());
  tune(family, {.repeats = 2, .flush_l2 = true});
  const ScratchFolder folder;
  profiler.write_trace(folder / "trace.json");
  const auto trace = nlohmann::json::parse(folder.read("trace.json"));
  std::map<int, int> flushes;  // The trace has each on the host and on the device.
  for (const auto& event : trace["traceEvents"]) {
    if (event["name"] == "fill" &&
        event["args"]["bytes"] == 2 * gpu().device().properties().l2_bytes)
      ++flushes[event["pid"]];
  }
  EXPECT_THAT(flushes, ElementsAre(testing::Pair(testing::_, 3), testing::Pair(testing::_, 3)));
}

}  // namespace
}  // namespace ptxrt::test

// Selection from saved trials, and tuning format 2.
#include "common/devices.hpp"
#include "fill_kernels.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

std::filesystem::path tuned_folder() { return source_dir() / "tests/runtime/select/tuned"; }
TuningResults golden_results() { return TuningResults::read(tuned_folder() / "tuning-2.json"); }

FamilyDefinition fill_family(const std::filesystem::path& folder = tuned_folder()) {
  return {.kernel = "fill",
          .code = Source::read(folder / "fill.cu"),
          .parameters = {{"BLOCK", {32, 64, 128, 256}}, {"STEP", {1, 2, 3}}},
          .shape = [](const Variant& v, const Dim3&) { return LaunchConfig{.block = v["BLOCK"]}; },
          .compile = {.defines = {{"BASE", "10"}}}};
}

Variant fill_variant(int block, int step) { return {{"BLOCK", block}, {"STEP", step}}; }

using TunedSelection = OnEmulator;

// Tuning results are shipped, so the file's form and the digest in it must never change.
TEST_F(TunedSelection, FormatTwoIsPinnedByAGoldenFile) {
  const TuningResults results = golden_results();
  EXPECT_EQ(results.to_json(), support::read_file(tuned_folder() / "tuning-2.json"));
  EXPECT_EQ(results.winners().at(0).trials.at(2),
            (Trial{fill_variant(64, 3), TrialStatus::measured, 3, "", 3}));
  EXPECT_EQ(results.winners().at(1).keys, (ProblemKeys{{"batch", 8}, {"layout", "NT"}}));
  EXPECT_EQ(KernelFamily(gpu(), fill_family(), results).best(100).variant(), fill_variant(32, 1));
}

TEST_F(TunedSelection, ANarrowedQueryGetsItsFastestMeasuredVariantAndAvoidsRejectedOnes) {
  const KernelFamily family(gpu(), fill_family(), golden_results());
  EXPECT_EQ(family.with_block(64, 100).variant(), fill_variant(64, 3));
  EXPECT_THAT(family.with_block(64, 100).reason(), HasSubstr("fastest of those that fit for 100"));
  EXPECT_EQ(family.with({{"STEP", 2}}, 100).variant(), fill_variant(64, 2));
  EXPECT_EQ(family.with_block(128, 100).variant(), fill_variant(128, 2));

  const CapturedLog log;
  EXPECT_THAT(family.with(fill_variant(128, 1), 100).reason(),
              HasSubstr("the tuning rejected it: off by one"));
  EXPECT_THAT(log.lines, testing::Contains(HasSubstr("off by one")));
}

TEST_F(TunedSelection, ResultsForOtherCodeAreNotTrustedInSilence) {
  const ScratchFolder folder;
  folder.write("fill.cu", support::read_file(tuned_folder() / "fill.cu"));
  const auto best_after = [&](const std::string& header,
                              const std::function<void(FamilyDefinition&)>& change) {
    folder.write("value.cuh", header);
    FamilyDefinition definition = fill_family(folder.path());
    change(definition);
    return KernelFamily(gpu(), definition, golden_results()).best(100);
  };
  const std::string header = "constexpr int value = BASE;\r\n";
  const std::string other = "constexpr int value = 2 * BASE;\n";
  EXPECT_EQ(best_after(header, [](auto&) {}).selected_by(), SelectedBy::tuning);
  for (const Selection& stale :
       {best_after(other, [](auto&) {}),
        best_after(header, [](auto& d) { std::get<Source>(d.code).text += "struct Unused;"; }),
        best_after(header, [](auto& d) { d.compile.define("BASE=11"); }),
        best_after(header, [](auto& d) { d.compile.flags = {"--use_fast_math"}; }),
        best_after(header, [](auto& d) {
          d.jit = [](auto&) { return LoadOptions{.max_registers = 32}; };
        })}) {
    EXPECT_EQ(stale.selected_by(), SelectedBy::occupancy);
    EXPECT_THAT(stale.reason(), HasSubstr("have changed since it was tuned"));
  }
  const Selection followed = best_after(other, [](auto& d) { d.use_stale_tuning = true; });
  EXPECT_EQ(followed.variant(), fill_variant(32, 1));
  EXPECT_THAT(followed.reason(), HasSubstr("though the code or its options have changed"));
}

TEST_F(TunedSelection, KeysSetProblemsApartAndReachTheCallbacks) {
  FamilyDefinition definition = fill_family();
  definition.tuning_reach = 4;
  definition.shape = [](const Variant& v, const Dim3&) {
    return LaunchConfig{v["batch"], v["BLOCK"]};
  };
  const KernelFamily family(gpu(), definition, golden_results());
  const Selection near = family.best(100, {{"batch", 16}, {"layout", "NT"}});
  EXPECT_EQ(near.variant(), fill_variant(256, 3));
  EXPECT_EQ(near.config().grid, Dim3(16));
  for (const ProblemKeys& keys :
       {ProblemKeys{{"batch", 64}, {"layout", "NT"}}, ProblemKeys{{"batch", 8}, {"layout", "NN"}},
        ProblemKeys{{"batch", 8}}})
    EXPECT_EQ(family.best(100, keys).selected_by(), SelectedBy::occupancy) << keys;

  const auto out = gpu().zeros<int>(1);
  const ProblemKeys keys{{"batch", 2}};
  family.tune(100, keys, [&](const Selection& fill) { fill.launch(out); }, {.max_trials = 1});
  EXPECT_EQ(family.best(100, keys).selected_by(), SelectedBy::tuning);
  EXPECT_EQ(family.tuning().winners().size(), 3);
  EXPECT_THAT(message_of([&] {
                return family.best(1, {{"STEP", 1}});
              }),
              HasSubstr("both a parameter and"));
}

TEST_F(TunedSelection, ABundleCarriesItsResultsAndOnlyTheVariantsThatWon) {
  EXPECT_THAT(FillKernels::bundle().variants(), ElementsAre("STEP=1", "STEP=3"));
  FamilyDefinition definition = fill_family();
  definition.code = FillKernels::bundle();
  const Selection chosen = KernelFamily(gpu(), definition).with_block(64, 100);
  EXPECT_EQ(chosen.selected_by(), SelectedBy::tuning);
  const auto out = gpu().zeros<int>(1);
  chosen.launch(out);
  EXPECT_THAT(out.download(), ElementsAre(13));
}

TEST(TuningResults, MergeKeepsEveryMachinesTrials) {
  using enum TrialStatus;
  TuningWinner same = golden_results().winners().front();
  same.trials = {{fill_variant(32, 1), wrong_result, 0, "", 1},
                 {fill_variant(64, 2), measured, 2, "", 2},
                 {fill_variant(256, 1), measured, 9, "", 3}};
  std::tie(same.variant, same.ms) = std::pair(fill_variant(64, 2), 2);
  TuningWinner other_device = same;
  other_device.device = "another";
  TuningResults theirs;
  theirs.add(same);
  theirs.add(other_device);
  TuningResults other_code;
  same.code_digest = "0";
  other_code.add(same);

  TuningResults all = golden_results();
  for (const TuningResults& more : {theirs, other_code, theirs, golden_results()}) all.merge(more);
  ASSERT_EQ(all.winners().size(), 4);
  const TuningWinner& merged = all.winners().front();
  EXPECT_EQ(std::pair(merged.variant, merged.ms), std::pair(fill_variant(64, 2), 2.0));
  EXPECT_EQ(merged.trials.size(), 5);
  EXPECT_EQ(merged.trials.front().status, wrong_result);
  EXPECT_EQ(TuningResults::from_json(all.to_json()).winners(), all.winners());
}

TEST(TuningResults, ABadTrialIsRefusedWithItsPlace) {
  const std::string text = support::replaced(golden_results().to_json(), "wrong_result", "odd");
  EXPECT_THAT(message_of([&] { return TuningResults::from_json(text); }),
              HasSubstr("in trial 4 of winner 1, \"status\" must be"));
}

}  // namespace
}  // namespace ptxrt::test

#include "common/devices.hpp"

namespace ptxrt::test {
namespace {

/// A kernel for y += x and copy = y. WAY 0 is slow and 1 is fast; 2 and 5 give wrong results; 3
/// gets too large a block; 4 does not compile; 6 faults.
constexpr const char* ways_to_add = R"(
  __global__ void add(const float* x, float* y, int* copy, int spins) {
    static_assert(WAY != 4);
    const int i = threadIdx.x;
    for (int n = WAY == 1 ? 0 : spins; n != 0; --n) static_cast<volatile int*>(copy)[i] = 0;
    y[i] += x[i] * (WAY == 2 ? 1.01f : WAY == 1 ? 1.000001f : 1);
    if (WAY != 5 || i != 3) copy[i] = y[i];
    if (WAY == 6) y[1ULL << 40] = 0;
  })";

class Tuning : public OnBothDevices {
 protected:
  TuneReport tune(std::vector<Setting> ways, TuneOptions options = {}) {
    family.emplace(gpu(),
                   FamilyDefinition{.kernel = "add",
                                    .code = Source{.text = ways_to_add},
                                    .parameters = {{"WAY", std::move(ways)}},
                                    .shape = [](const Variant& v, const Dim3& size) {
                                      return LaunchConfig{.block = v["WAY"] == 3 ? 4096 : size.x};
                                    }});
    const auto x = gpu().upload(std::vector<float>(4, 2));
    y = gpu().upload(std::vector<float>(4, 1));
    copy = gpu().upload(std::vector<int>(4, 3));
    options.outputs = {copy};
    options.in_outs = {expected.empty() ? TunedBuffer(y) : TunedBuffer(y, expected)};
    return family->tune(
        4, [&](const Selection& add) { add.launch(x, y, copy, 20000); }, options);
  }

  std::optional<KernelFamily> family;
  Buffer<float> y;
  Buffer<int> copy;
  std::vector<float> expected;
};
PTXRT_ON_BOTH_DEVICES(Tuning);

std::vector<std::string> statuses(const TuneReport& report) {
  std::vector<std::string> all;
  for (const Trial& trial : report.trials)
    all.push_back(trial.variant.text("WAY") + " " + std::string(to_string(trial.status)));
  return all;
}

TEST_P(Tuning, RanksTheRightVariantsAndSaysWhyNotTheOthers) {
  std::vector<std::size_t> progress;
  const TuneReport report = tune(
      {0, 1, 2, 3, 4, 5},
      {.repeats = 3,
       .progress = [&](const Trial&, std::size_t done, std::size_t) { progress.push_back(done); }});
  EXPECT_THAT(statuses(report),
              ElementsAre("1 measured", "0 measured", "2 wrong_result", "5 wrong_result",
                          "3 cannot_launch", "4 does_not_compile"));
  EXPECT_THAT(testing::PrintToString(report),
              AllOf(HasSubstr("in in-out 1, element 0 is 3.02, not 3"),
                    HasSubstr("in output 1, element 3 is 0, not 3"), HasSubstr("at most 1024"),
                    HasSubstr("static assertion"), HasSubstr("compared with those of WAY=0")));
  EXPECT_THAT(progress, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(y.download(), testing::Each(1));
  EXPECT_THAT(copy.download(), testing::Each(3));

  EXPECT_EQ(family->best(4).variant()["WAY"], 1);
  EXPECT_EQ(family->best(4).selected_by(), SelectedBy::tuning);
  EXPECT_THAT(family->tuning().winners(), ElementsAre(report.winner.value()));
  EXPECT_EQ(report.winner->emulated, gpu().device().is_emulated());
}

TEST_P(Tuning, TheReferenceIsTheFirstVariantUnlessTheCallerKnowsBetter) {
  EXPECT_THAT(tune({2, 0, 1}, {.repeats = 1}).warning,
              HasSubstr("most variants disagree with WAY=2"));
  EXPECT_THAT(statuses(tune({2, 1}, {.reference = Variant{{"WAY", 1}}})),
              ElementsAre("1 measured", "2 wrong_result"));
  EXPECT_THAT(statuses(tune({2, 1}, {.tolerance = 0.1, .repeats = 1})),
              ElementsAre("1 measured", "2 measured"));
  EXPECT_THAT(message_of([&] {
                return tune({1, 4}, {.reference = Variant{{"WAY", 4}}});
              }),
              HasSubstr("the reference does not run"));

  expected = {3, 3, 3, 3};
  EXPECT_THAT(statuses(tune({2, 1})), ElementsAre("1 measured", "2 wrong_result"));
  EXPECT_FALSE(tune({2}).winner);
  EXPECT_THAT(family->tuning().winners(), IsEmpty());
  expected.pop_back();
  EXPECT_THAT(message_of([&] { return tune({1}); }),
              HasSubstr("has 4 elements, but 3 are expected"));
}

TEST_P(Tuning, StopsAtTheBudgetOnceThereIsAWinner) {
  EXPECT_THAT(statuses(tune({4, 0, 1}, {.budget_seconds = 1e-9})),
              ElementsAre("0 measured", "4 does_not_compile", "1 out_of_time"));
}

TEST_P(Tuning, AWrongCallIsNoVariantsFault) {
  tune({1});
  EXPECT_THAT(thrown_by<ArgumentError>([&] {
                return family->tune(4, [](const Selection& add) { add.launch(1); });
              }).what(),
              HasSubstr("the kernel takes 4"));
}

TEST_P(Tuning, AFaultNamesTheVariant) {
  in_new_process([&] {
    EXPECT_THAT(message_of([&] { return tune({1, 6}); }), HasSubstr("tuning stopped at WAY=6"));
  });
}

// Tuning results are shipped, so every release must go on reading this file.
TEST(TuningResults, FormatOneIsPinnedByAGoldenFile) {
  const auto file = source_dir() / "tests/compatibility/0.1.0/stored/pinned/tuning-1.json";
  const TuningResults results = TuningResults::read(file);
  EXPECT_THAT(results.winners(),
              ElementsAre(TuningWinner{"scale<T>",
                                       "NVIDIA H100 80GB HBM3",
                                       90,
                                       false,
                                       {4096, 64},
                                       {{"BLOCK", 256}, {"T", "float"}},
                                       0.125},
                          TuningWinner{"saxpy", "emulator", 80, true, 1000, {{"BLOCK", 32}}, 2}));
  EXPECT_EQ(results.to_json(), support::read_file(file));
}

TEST(TuningResults, ANewWinnerReplacesOnlyItsOwnKindAndTheSameDeviceComesFirst) {
  TuningResults results;
  results.add({"k", "emulator", 80, true, 1000, {{"A", 1}}, 1});
  results.add({"k", "another", 80, true, 10, {{"A", 2}}, 1});
  results.add({"k", "emulator", 90, true, 10, {{"A", 3}}, 1});
  results.add({"k", "emulator", 80, true, 1000, {{"A", 4}}, 9});
  std::vector<std::int64_t> order;
  for (const auto& winner : results.nearest("k", Device::emulator(), 10))
    order.push_back(winner.variant["A"]);
  EXPECT_THAT(order, ElementsAre(4, 2));
}

TEST(TuningResults, ABadFileIsRefusedWithTheCause) {
  const auto refusal = [](const std::string& text) {
    return std::string(
        thrown_by<InputError>([&] { return TuningResults::from_json(text, "t.json"); }).what());
  };
  const std::string start = R"({"format": "ptxrt tuning", "version": )";
  EXPECT_THAT(refusal("{\n,"), AllOf(HasSubstr("t.json"), HasSubstr("line 2")));
  EXPECT_THAT(refusal("[]"), HasSubstr("not tuning results"));
  EXPECT_THAT(refusal(std::string(100000, '[')), HasSubstr("nested too deeply"));
  EXPECT_THAT(refusal(start + "3}"), HasSubstr("of version 3"));
  EXPECT_THAT(refusal(start + "1}"), HasSubstr("\"winners\" must be an array"));
  EXPECT_THAT(refusal(start + R"(1, "winners": [{"arch": "sm_90", "family": 3}]})"),
              HasSubstr("in winner 1, \"family\" must be a string"));
}

// In the two linear-time tests, quadratic work would outlast the time limit.
TEST(TuningResults, AddsInLinearTime) {
  constexpr std::size_t count = 200'000;
  TuningWinner winner{.family = std::string(300, 'f'), .device = std::string(300, 'd')};
  TuningResults results;
  for (std::size_t i = 0; i <= count; ++i) {
    winner.problem = i % count;
    winner.ms = static_cast<double>(i);
    results.add(winner);
  }
  ASSERT_EQ(results.winners().size(), count);
  EXPECT_EQ(results.winners().front(), winner);
}

TEST(TuningResults, ReadsALongArrayInLinearTime) {
  std::string text = R"({"format": "ptxrt tuning", "version": 1, "winners": [{})";
  for (int i = 0; i < 1'000'000; ++i) text += ",{}";
  EXPECT_THAT(message_of([&] { return TuningResults::from_json(text + "]}"); }),
              HasSubstr("in winner 1, \"arch\" must be"));
}

TEST(TuningResults, ANewWinnerReplacesEveryRepeatInAFile) {
  const std::string line = R"({"family": "[[\"", "device": "d", "arch": "sm_90", "emulated": false,
                               "problem": [1, 1, 1], "variant": {}, "ms": 1})";
  auto results = TuningResults::from_json(
      R"({"format": "ptxrt tuning", "version": 1, "winners": [)" + line + "," + line + "]}");
  ASSERT_EQ(results.winners().size(), 2);
  TuningWinner winner = results.winners().front();
  winner.ms = 2;
  results.add(winner);
  EXPECT_THAT(results.winners(), ElementsAre(winner));
}

TEST(TuningResults, TextThatJsonCannotHoldIsRefused) {
  TuningResults results;
  results.add({.family = "caf\xE9"});
  EXPECT_THAT(message_of([&] { return results.to_json(); }),
              AllOf(HasSubstr("caf\\xE9"), HasSubstr("not UTF-8")));
}

}  // namespace
}  // namespace ptxrt::test

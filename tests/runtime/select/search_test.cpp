#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <future>
#include <set>

#include "common/devices.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

/// One image for all variants of the parameters A, B and so on, so that none needs a compile.
FamilyDefinition letters(int count, const char* values, std::vector<Expression> conditions = {}) {
  FamilyDefinition definition{
      .kernel = "idle",
      .code = Image::from_string(ptx_file(".entry idle() { ret; }")),
      .shape = [](const Variant& v, const Dim3&) { return LaunchConfig{.block = 1 + v["A"]}; },
      .conditions = std::move(conditions)};
  for (int i = 0; i < count; ++i)
    definition.parameters.push_back(
        {std::string(1, static_cast<char>('A' + i)), Expression(values).values()});
  return definition;
}

KernelFamily emulated(FamilyDefinition definition) {
  return {Context(Device::emulator()), std::move(definition)};
}

std::vector<Variant> tried_by(const KernelFamily& family, TuneOptions options) {
  std::vector<Variant> tried;
  options.repeats = 1;
  options.progress = [&](const Trial& trial, std::size_t, std::size_t) {
    tried.push_back(trial.variant);
  };
  family.tune(
      1, [](const Selection& kernel) { kernel.launch(); }, options);
  return tried;
}

std::size_t count_distinct(const std::vector<Variant>& variants) {
  std::set<Variant::Values> distinct;
  for (const Variant& variant : variants) distinct.insert(variant.values());
  return distinct.size();
}

TEST(SearchSpace, SolvedConditionsGiveWhatFilteringGivesInTheSameOrder) {
  for (const char* text :
       {"2 <= A * D <= 6", "A * B - C * D > 3 or not A + D < 2", "B != 0 and D % B == 0 and C > A",
        "A - D == C * B", "(A + 2) * (C + 2) // (D + 3) >= 4", "(A and B) + (C or D) <= 0",
        "A != B != C && !(D >= C)", "1 < 2 and (B + 2) / (D + 3) < 0.5 * A"}) {
    const Expression condition(text);
    FamilyDefinition filtered = letters(4, "[3, -2, 0, 1, 4]");
    filtered.constraint = [&](const Variant& variant) { return condition.holds(variant); };
    const KernelFamily solved = emulated(letters(4, "[3, -2, 0, 1, 4]", {condition}));
    EXPECT_EQ(solved.variants(), emulated(filtered).variants()) << text;
    EXPECT_EQ(solved.variant_count(), solved.variants().size());
  }
}

TEST(SearchSpace, ABadConditionIsRefused) {
  const auto refusal = [](const char* text) {
    return message_of([&] { return emulated(letters(2, "range(3)", {text})); });
  };
  EXPECT_THAT(refusal("A % B == 0"), HasSubstr("for A=0 B=0, 0 % 0 has no value"));
  EXPECT_THAT(refusal("A < Z"), HasSubstr("there is no parameter Z"));
  EXPECT_THAT(refusal("A > 5"), HasSubstr("no variant meets"));
  EXPECT_THAT(refusal("1 > 5"), HasSubstr("no variant meets"));
}

TEST(SearchSpace, OfATrillionCombinationsIsCountedAndSelectedFrom) {
  const KernelFamily family = emulated(letters(12, "range(10)", {"A + L == 9", "B < C"}));
  EXPECT_EQ(family.variant_count(), 100'000'000ULL * 10 * 45);
  EXPECT_THAT(message_of([&] { return family.variants(); }), HasSubstr("too many to list"));
  EXPECT_EQ(family.with_block(4, 1).variant()["L"], 6);
  EXPECT_TRUE(family.with({{"C", 1}, {"L", 2}}, 1).variant().includes({{"A", 7}, {"B", 0}}));
  EXPECT_EQ(
      emulated(letters(12, "range(10)", {"A==B==C==D==E==F==G==H==I==J==K==L"})).variant_count(),
      10);
}

TEST(SearchSpace, ThatCannotBeCountedStillGivesValidVariants) {
  const Expression rare("A + B + C + D + E + F + G + H + I + J + K + L == 95");
  FamilyDefinition definition = letters(12, "range(10)", {rare});
  definition.constraint = [](const Variant& v) { return v["B"] % 2 == 0; };
  const KernelFamily family = emulated(definition);
  EXPECT_EQ(family.variant_count(), std::nullopt);
  const auto tried = tried_by(family, {.max_trials = 16});
  EXPECT_EQ(count_distinct(tried), 16);
  for (const Variant& variant : tried)
    EXPECT_TRUE(rare.holds(variant) && variant["B"] % 2 == 0) << variant;
  EXPECT_THAT(
      message_of([&] { return tried_by(family, {.strategy = SearchStrategy::exhaustive}); }),
      HasSubstr("too many to count"));
}

TEST(Search, EveryStrategyTriesEachVariantOnce) {
  using enum SearchStrategy;
  const KernelFamily family = emulated(letters(3, "range(4)", {"A != C"}));
  EXPECT_EQ(tried_by(family, {.strategy = exhaustive}), family.variants());
  for (const SearchStrategy strategy : {random, bayesian}) {
    const auto tried = tried_by(family, {.threads = 4, .strategy = strategy});
    EXPECT_THAT(tried, testing::UnorderedElementsAreArray(family.variants()));
  }
}

TEST(Search, ASeedRepeatsIt) {
  const KernelFamily family = emulated(letters(12, "range(10)"));
  const auto with_seed = [&](std::uint64_t seed) {
    return tried_by(family, {.strategy = SearchStrategy::random, .max_trials = 9, .seed = seed});
  };
  EXPECT_EQ(with_seed(1), with_seed(1));
  EXPECT_NE(with_seed(1), with_seed(2));
}

/// Times that depend on a block's shape, a tile and a method, with a penalty for a width that is no
/// power of two. Large tiles do not launch, and PAD makes no difference.
std::vector<Trial> landscape(int paddings) {
  std::vector<Trial> trials;
  for (int index = 0; index < 16 * 5 * 8 * 3 * paddings; ++index) {
    const int x = 16 * (1 + index % 16);
    const int y = 1 << (index / 16 % 5);
    const int tile = 1 + index / 80 % 8;
    const int method = index / 640 % 3;
    const double ms = (1 + std::abs(std::log2(x * y / 256.0)) / 2) *
                      (1 + std::abs(tile - 5) / 4.0) * (std::has_single_bit(1U * x) ? 1 : 1.4) *
                      (1 + std::abs(std::log2(y / 4.0)) / 4) * (method == 1 ? 1 : 1.5);
    trials.push_back({{{"X", x},
                       {"Y", y},
                       {"TILE", tile},
                       {"METHOD", std::string(1, "abc"[method])},
                       {"PAD", index / 1920}},
                      tile * y > 32 ? TrialStatus::cannot_launch : TrialStatus::measured,
                      ms});
  }
  return trials;
}

TEST(Search, TheDefaultLearnsWhereChanceFails) {
  // The larger space is searched through samples and neighbours.
  for (const int paddings : {1, 6}) {
    const std::vector<Trial> recorded = landscape(paddings);
    double by_chance = 0;
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      const TuneReport report = replay_tuning(recorded, {.max_trials = 80, .seed = seed});
      EXPECT_EQ(report.strategy, SearchStrategy::bayesian);
      EXPECT_EQ(report.space, recorded.size());
      EXPECT_EQ(report.trials.size(), 80);
      EXPECT_EQ(report.winner.value().ms, 1) << "with seed " << seed;
      by_chance +=
          replay_tuning(recorded,
                        {.strategy = SearchStrategy::random, .max_trials = 80, .seed = seed})
              .winner.value()
              .ms;
    }
    EXPECT_GT(by_chance / 3, 1.2);
  }
}

TEST(Search, ALongBayesianSearchIsRepeatableAndRepeatsNoVariant) {
  const std::vector<Trial> recorded = landscape(1);
  const TuneReport report = replay_tuning(recorded, {.max_trials = 235});
  std::vector<Variant> tried;
  for (const Trial& trial : report.trials) tried.push_back(trial.variant);
  EXPECT_EQ(count_distinct(tried), 235);
  const auto start = replay_tuning(recorded, {.max_trials = 40}).winner.value().trials;
  EXPECT_THAT(start, testing::ElementsAreArray(report.winner.value().trials.data(), 40));
}

TEST(Search, WithoutALimitOnTrialsItAvoidsSlowCompiles) {
  std::vector<Trial> recorded = landscape(2);
  for (Trial& trial : recorded) trial.compile_ms = trial.variant["PAD"] == 1 ? 30'000 : 100;
  const auto slow_compiles = [&](std::optional<std::size_t> max_trials) {
    std::size_t done = 0;
    const TuneReport report = replay_tuning(
        recorded, {.progress = [&](const Trial&, std::size_t count, std::size_t) { done = count; },
                   .max_trials = max_trials,
                   .stop = [&] { return done == 50; }});
    return std::ranges::count(report.trials, 30'000, &Trial::compile_ms);
  };
  EXPECT_LT(2 * slow_compiles(std::nullopt), slow_compiles(50));
}

TEST(Search, ASlowLoadHoldsUpNeitherTheOthersNorTheEnd) {
  std::promise<void> release;
  std::atomic<int> loads = 0;
  FamilyDefinition definition = letters(2, "range(5)");
  definition.shape = [&, released = release.get_future().share()](const Variant& v, const Dim3&) {
    if (v["A"] + v["B"] != 0 && ++loads == 1) released.wait();
    return LaunchConfig{};
  };
  const KernelFamily family = emulated(definition);
  std::size_t done = 0;
  const TuneReport report =
      family.tune(1, [](const Selection& kernel) { kernel.launch(); },
                  {.threads = 2,
                   .progress = [&](const Trial&, std::size_t count, std::size_t) { done = count; },
                   .stop = [&] { return done == 24; }});
  release.set_value();
  EXPECT_EQ(report.trials.size(), 24);
}

}  // namespace
}  // namespace ptxrt::test

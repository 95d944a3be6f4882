// What a caller can count on, beside the numbers.
#include "allocation_counter.hpp"
#include "factors.hpp"

namespace ptxrt::test {
namespace {

class CholeskyCalls : public OnBothDevices {
 protected:
  static std::size_t order() { return GetParam() == Where::gpu ? 1300 : 66; }
  [[nodiscard]] CholeskyOptions banded() const {
    return {.variant = {{"BAND", gpu().device().has(Feature::wgmma) ? 256 : 0}}};
  }
};
PTXRT_ON_BOTH_DEVICES(CholeskyCalls);

TEST_P(CholeskyCalls, AnEmptyMatrixHasDeterminantOne) {
  const Cholesky<float> factor(gpu(), {0});
  const View<float> nothing;
  factor(nothing);
  factor.solve(nothing, nothing, {5});
  EXPECT_EQ(factor.result(nothing).failed_pivot, std::nullopt);
  EXPECT_EQ(factor.result(nothing).log_determinant, 0);
}

TEST_P(CholeskyCalls, AHostMatrixThatFailsIsLeftAsItWas) {
  std::vector<double> a{1, 2, 2, 1};
  EXPECT_EQ(cholesky(gpu(), {2}, a).failed_pivot, 2);
  EXPECT_THAT(a, ElementsAre(1, 2, 2, 1));
}

TEST_P(CholeskyCalls, ArgumentsThatCannotBeAreRefused) {
  const auto x = gpu().zeros<float>(12);
  const Cholesky<float> factor(gpu(), {3});
  const auto u = x.subview(0, 9);
  EXPECT_EQ(message_of([&] { factor(x); }), "cholesky: A has 12 elements, but is to be 3 x 3 = 9");
  EXPECT_THAT(message_of([&] { return factor.result(x); }), HasSubstr("U has 12 elements"));
  EXPECT_THAT(message_of([&] { return cholesky(gpu(), {3, 5}, x); }), HasSubstr("takes 13"));
  EXPECT_THAT(message_of([&] { return Cholesky<float>(gpu(), {3, 2}); }), HasSubstr("lda is 2"));
  EXPECT_THAT(message_of([&] { return Cholesky<float>(gpu(), {1UL << 40U}); }),
              HasSubstr("more than any memory holds"));
  EXPECT_THAT(message_of([&] { factor.solve(u, x.subview(9), {2}); }),
              HasSubstr("B has 3 elements"));
  EXPECT_THAT(message_of([&] { factor.solve(u, x.subview(9), {2, 1}); }), HasSubstr("ldb is 1"));
  EXPECT_THAT(message_of([&] { factor.solve(u, x.subview(8, 3)); }), HasSubstr("B overlaps U"));
  EXPECT_THAT(message_of([&] {
                return Cholesky<float>(gpu(), {3}, {.variant = {{"BAND", 7}}});
              }),
              AllOf(HasSubstr("no variant with BAND=7"), HasSubstr("KERNEL=blocked_fma")));

  const Context other(Device::emulator({.arch = 75}));
  EXPECT_THAT(message_of([&] { factor(other.zeros<float>(9)); }), HasSubstr("cholesky: A"));
}

TEST_P(CholeskyCalls, RightHandSidesMayStandBesideTheMatrix) {
  const auto both = gpu().upload(std::array<double, 6>{4, 2, 8, 2, 5, 12});
  const Cholesky<double> factor(gpu(), {2, 3});
  factor(both);
  factor.solve(both, both.subview(2), {1, 3});
  EXPECT_THAT(both.download(), ElementsAre(2, 1, 1, 0, 2, 2));
}

TEST_P(CholeskyCalls, RepeatsAllocateNothing) {
  const auto a = gpu().zeros<float>(order() * order());
  const auto b = gpu().zeros<float>(order());
  const Cholesky<float> factor(gpu(), {order()}, banded());
  std::size_t before = 0;
  for (int round = 0; round < 2; ++round) {
    before = bench::allocation_count();
    factor(a);
    factor.solve(a, b);
  }
  // The emulator runs the kernels on this thread.
  if (GetParam() == Where::gpu) {
    EXPECT_EQ(bench::allocation_count(), before);
  }
  EXPECT_EQ(factor.result(a).failed_pivot, 1);
}

TEST_P(CholeskyCalls, AGraphReplaysThemAndOutlivesTheObject) {
  for_both_types([&]<class T>(T) {
    const ExactFactor<T> exact(order());
    const auto x = small_integers<T>(order(), 1);
    const auto a = gpu().template allocate<T>(order() * order());
    const auto b = gpu().template allocate<T>(order());
    const Graph graph = gpu().capture([&] {
      const Cholesky<T> factor(gpu(), {order()}, banded());
      factor(a);
      factor.solve(a, b);
    });
    for (int round = 0; round < 2; ++round) {
      a.upload(exact.a.values);
      b.upload(exact.times(x).values);
      graph.launch();
      EXPECT_TRUE(same(a.download(), exact.u));
      EXPECT_TRUE(same(b.download(), x));
    }
  });
}

TEST_P(CholeskyCalls, TheWorkspaceStaysWithinHalfTheMatrixAnd64MiB) {
  for_both_types([&]<class T>(T) {
    for (const std::size_t n : {1, 1000, 4096, 4097, 5121, 6000, 8192, 20000}) {
      EXPECT_LE(Cholesky<T>(gpu(), {n}).workspace_bytes(), n * n * sizeof(T) / 2 + (64 << 20));
    }
  });
}

TEST_P(CholeskyCalls, ATuningsWinnerDecidesForLikeSizes) {
  const std::size_t n = GetParam() == Where::gpu ? 1500 : 20;
  const Cholesky<float> untuned(gpu(), {n});
  EXPECT_EQ(untuned.selection().selected_by(), SelectedBy::cost);
  const TuneReport report = untuned.tune({.repeats = 2});
  for (const Trial& trial : report.trials)
    EXPECT_NE(trial.status, TrialStatus::wrong_result) << to_string(trial);

  CholeskyOptions options;
  options.tuning.add(report.winner.value());
  const Selection tuned = Cholesky<float>(gpu(), {n + 1}, options).selection();
  EXPECT_EQ(tuned.selected_by(), SelectedBy::tuning);
  EXPECT_EQ(tuned.variant(), report.winner.value().variant);
  EXPECT_EQ(Cholesky<float>(gpu(), {4 * n}, options).selection().selected_by(), SelectedBy::cost);
}

TEST(CholeskyOnTuring, FitsItsSharedMemory) {
  const Context turing(Device::emulator({.arch = 75}));
  const ExactFactor<double> exact(65);
  EXPECT_TRUE(same(factored(turing, exact.a, {}).u.values, exact.u));
}

}  // namespace
}  // namespace ptxrt::test

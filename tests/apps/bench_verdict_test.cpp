#include <cmath>

#include "bench.hpp"
#include "common/common.hpp"

namespace ptxrt::test {
namespace {

TEST(Bench, ARowWithAWrongResultFailsTheRun) {
  const auto verdict = [](double ours, double peer, bool as_ratios = false) {
    const bench::Row row{"sgemm", "cuBLAS", 1, 1, ours, peer, {}, {}, as_ratios};
    return bench::wrong_result(row).value_or("right");
  };
  EXPECT_EQ(verdict(2e-7, 1e-6), "right");
  EXPECT_EQ(verdict(NAN, 1e-6), "sgemm is wrong: the error of ours is nan");
  EXPECT_THAT(verdict(1, 1e-6), HasSubstr("of ours is 1.0e+00"));
  EXPECT_THAT(verdict(2e-7, INFINITY), HasSubstr("of cuBLAS is inf"));
  EXPECT_NE(bench::wrong_result({"dgemm", "cuBLAS", 1, 1, 2e-7, 1e-15}), std::nullopt);
  EXPECT_EQ(verdict(0.5, 0.5, true), "right");
  EXPECT_THAT(verdict(1.5, 0.5, true), HasSubstr("is wrong"));
}

}  // namespace
}  // namespace ptxrt::test

// The suite notices wrong results.
#include "differential/kernels/comparison.hpp"

#include <bit>
#include <limits>

#include "differential/kernels/recording.hpp"

namespace ptxrt::test::whole {
namespace {

Output doubles(const std::vector<double>& values, std::optional<Bound> bound = {}) {
  Output output{{.type = Type::f64, .count = values.size(), .name = "x", .bound = bound}};
  for (const double value : values) output.elements.push_back(std::bit_cast<std::uint64_t>(value));
  return output;
}

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

TEST(KernelComparison, NamesTheFirstElementThatDiffers) {
  EXPECT_TRUE(agrees(doubles({1, 2, 3}), doubles({1, 2, 3})));
  EXPECT_THAT(agrees(doubles({1, 5, 6}), doubles({1, 2, 3})).message(), HasSubstr("x[1] is 5"));
  EXPECT_FALSE(agrees(doubles({0.0}), doubles({-0.0})));
}

TEST(KernelComparison, HoldsAnExactRecordingToEveryBit) {
  const auto recording = to_recording({doubles({1, 2, 3})}, "a GPU");
  EXPECT_TRUE(matches_recording({doubles({1, 2, 3})}, recording));
  EXPECT_FALSE(matches_recording({doubles({-1, -2, 3})}, recording));
  EXPECT_FALSE(matches_recording({doubles({1, 3, 2})}, recording));
  EXPECT_FALSE(matches_recording({doubles({1, 2, 3})}, ""));
}

TEST(KernelComparison, HoldsABoundedRecordingToItsBound) {
  const Bound bound{.relative = 0.01, .absolute = 0.1};
  const auto recording = to_recording({doubles({0, 100}, bound)}, "a GPU");
  EXPECT_TRUE(matches_recording({doubles({0.09, 101}, bound)}, recording));
  EXPECT_FALSE(matches_recording({doubles({0.11, 100}, bound)}, recording));
  EXPECT_FALSE(matches_recording({doubles({0, 101.2}, bound)}, recording));
  EXPECT_FALSE(matches_recording({doubles({0, not_a_number}, bound)}, recording));
  EXPECT_FALSE(matches_recording({doubles({0, 0}, bound)}, "# a GPU\nx 2 0\n"));
}

TEST(KernelComparison, RefusesOutputsThatSayLittle) {
  EXPECT_TRUE(is_informative(doubles({0, 1, 2, 3})));
  EXPECT_FALSE(is_informative(doubles({0, 0, 0, 0, 1, 2, 3})));
  EXPECT_FALSE(is_informative(doubles({7, 7, 7, 7})));
  EXPECT_FALSE(is_informative(doubles({1, 2, 3, not_a_number})));
}

}  // namespace
}  // namespace ptxrt::test::whole

// When two results count as the same.
#pragma once

#include "differential/kernels/case.hpp"

namespace ptxrt::test::whole {

/// Whether one element has the expected bits, or is within its array's bound of them.
testing::AssertionResult element_agrees(const Output& actual, std::size_t index,
                                        std::uint64_t expected);

/// Whether every element agrees. A failure names the first that differs.
testing::AssertionResult agrees(const Output& actual, const Output& expected);

/// Refuses an output that a broken kernel could match by accident: one that is mostly zeros, has
/// hardly any different values, or has a float that is not finite.
testing::AssertionResult is_informative(const Output& output);

}  // namespace ptxrt::test::whole

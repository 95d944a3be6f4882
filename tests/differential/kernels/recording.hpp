// What is kept of a GPU's results, for machines without one. After a line on where it came from, a
// recording has a line for each output: its name, its length, and in hex either a digest of all its
// elements or, if it has a bound, the bits of a sample of them.
#pragma once

#include "differential/kernels/case.hpp"

namespace ptxrt::test::whole {

std::string to_recording(const std::vector<Output>& outputs, std::string_view origin);

testing::AssertionResult matches_recording(const std::vector<Output>& outputs,
                                           const std::string& recording);

}  // namespace ptxrt::test::whole

#pragma once

#include <utility>
#include <vector>

#include "ptxrt/load.hpp"

namespace ptxrt::detail {

/// The options that change the generated code, as pairs of a CUjit_option and its value. The order
/// of the pairs is part of the cache key.
std::vector<std::pair<int, unsigned>> driver_options(const LoadOptions& options);

}  // namespace ptxrt::detail

#pragma once

#include <cstddef>

namespace ptxrt::bench {

/// How often this thread has called operator new. Linking this in replaces that operator.
std::size_t allocation_count();

}  // namespace ptxrt::bench

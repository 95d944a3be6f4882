#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace ptxrt::ptx {

/// Whether the driver defines this function itself, so that code need not be linked with it.
inline bool is_driver_function(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({"vprintf", "vfprintf", "malloc", "free", "__assertfail",
                                       "__profile", "cudaGraphSetConditional"});
  return std::ranges::count(names, name) != 0;
}

}  // namespace ptxrt::ptx

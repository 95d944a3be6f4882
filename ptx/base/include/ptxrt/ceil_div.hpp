#pragma once

#include <cstddef>

namespace ptxrt {

/// How many groups of `group` it takes to cover `count`.
constexpr std::size_t ceil_div(std::size_t count, std::size_t group) {
  return count / group + (count % group != 0 ? 1 : 0);
}

}  // namespace ptxrt

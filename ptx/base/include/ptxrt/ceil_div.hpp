#pragma once

#include <cstddef>

namespace ptxrt {

/// `count` / `group`, rounded up: the number of blocks of `group` threads that cover `count`
/// elements.
constexpr std::size_t ceil_div(std::size_t count, std::size_t group) {
  return count / group + (count % group != 0 ? 1 : 0);
}

}  // namespace ptxrt

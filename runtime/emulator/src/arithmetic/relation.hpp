// Two values stand in exactly one of four relations; a comparison is the set that it accepts.
#pragma once

#include "decoder.hpp"

namespace ptxrt::emulator {

using Relations = std::uint8_t;
constexpr Relations is_less = 1;
constexpr Relations is_equal = 2;
constexpr Relations is_greater = 4;
constexpr Relations is_unordered = 8;

/// Takes the comparison operator, such as .eq or .ltu. Refuses an instruction without one.
Relations take_comparison(Decoder& decoder);

template <class T>
bool satisfies(Relations accepted, T a, T b) {
  Relations found = a == b ? is_equal : is_unordered;
  if (a < b) found = is_less;
  if (a > b) found = is_greater;
  return (found & accepted) != 0;
}

}  // namespace ptxrt::emulator

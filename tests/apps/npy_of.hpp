#pragma once

#include <string>

#include "support/format.hpp"

namespace ptxrt::test {

/// A .npy file of 8-bit integers.
inline std::string npy_of(const std::string& shape, std::string_view values,
                          bool is_fortran = false) {
  const auto header = support::format("{{'descr': '|i1', 'fortran_order': {}, 'shape': {}}}\n",
                                      is_fortran ? "True" : "False", shape);
  return "\x93NUMPY" + std::string{1, 0, static_cast<char>(header.size()), 0} + header +
         std::string(values);
}

}  // namespace ptxrt::test

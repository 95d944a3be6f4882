// Sizes, parameters and expressions on the command line.
#pragma once

#include <string>

#include "ptxrt/expression.hpp"
#include "ptxrt/function.hpp"

namespace ptxrt::cli {

/// Evaluates one to three comma-separated expressions as the dimensions of a grid or a block. A
/// missing dimension is 1.
Dim3 evaluate_extent(const Expression& extent, const Variant& variant);

/// Parses "X", "X,Y" or "X,Y,Z", which must be plain numbers.
Dim3 parse_extent(std::string_view option, const std::string& text);

/// Parses "NAME=V,V..." or "NAME=LIST", where LIST is in Python's syntax, such as "range(1, 9)".
Tunable parse_parameter(std::string_view text);

}  // namespace ptxrt::cli

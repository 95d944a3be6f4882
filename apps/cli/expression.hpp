// Whole-number formulas on a command line.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ptxrt/function.hpp"
#include "ptxrt/variant.hpp"

namespace ptxrt::cli {

/// C's arithmetic, comparisons and logic, with min, max and ceil_div. Its names are a variant's
/// parameters, and size_x (or size), size_y and size_z of the problem.
using Expression = std::function<std::int64_t(const Variant& variant, const Dim3& problem)>;

/// One to `most` of them, with commas between. `option` names them in messages.
std::vector<Expression> parse_expressions(const std::string& option, const std::string& text,
                                          std::size_t most);

/// 1 where there is no expression.
Dim3 evaluate(const std::vector<Expression>& extent, const Variant& variant, const Dim3& problem);

/// From "X", "X,Y" or "X,Y,Z", which are plain numbers.
Dim3 parse_extent(std::string_view option, const std::string& text);

}  // namespace ptxrt::cli

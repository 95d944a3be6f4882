// Integer expressions on the command line, such as --grid 'ceil_div(size, BLOCK)'.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ptxrt/function.hpp"
#include "ptxrt/variant.hpp"

namespace ptxrt::cli {

/// A parsed expression: C's arithmetic, comparisons and logic, plus min, max and ceil_div. Its
/// variables are a variant's parameters, and the problem's size_x (or size), size_y and size_z.
using Expression = std::function<std::int64_t(const Variant& variant, const Dim3& problem)>;

/// Parses up to `most` comma-separated expressions. `option` names the option in error messages.
std::vector<Expression> parse_expressions(const std::string& option, const std::string& text,
                                          std::size_t most);

/// Evaluates up to three expressions as the dimensions of a grid or a block. A missing dimension is
/// 1.
Dim3 evaluate(const std::vector<Expression>& extent, const Variant& variant, const Dim3& problem);

/// Parses "X", "X,Y" or "X,Y,Z", which must be plain numbers.
Dim3 parse_extent(std::string_view option, const std::string& text);

}  // namespace ptxrt::cli

// Telling numbers from the words of a title or a header.
#pragma once

#include <string_view>

namespace ptxrt::matrix {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// With a decimal point or a decimal comma, and however large.
bool is_number(std::string_view cell);

/// "x", "V1", "(kg)" or "3x3 matrix", but not what is left of a value: "1.2.3", "$5", "5kg", "NA".
bool is_label(std::string_view cell);

}  // namespace ptxrt::matrix

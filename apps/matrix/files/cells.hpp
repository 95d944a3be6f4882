// Telling numbers from the words of a title or a header.
#pragma once

#include <string_view>

namespace ptxrt::matrix {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether the cell is a number of any size, with a decimal point or a decimal comma.
bool is_number(std::string_view cell);

/// Whether the cell is what a program writes in place of a number, such as "NA" or "#DIV/0!".
bool stands_for_missing_value(std::string_view cell);

/// Whether the cell reads as a label, such as "x", "V1", "(kg)" or "3x3 matrix". A damaged or
/// missing value does not: "1.2.3", "$5", "5kg", "NA".
bool is_label(std::string_view cell);

}  // namespace ptxrt::matrix

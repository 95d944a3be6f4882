#pragma once

#include "read_state.hpp"

namespace ptxrt::matrix {

/// Finds the separator of the table that starts at `text`. A line such as "sep=;" states it, and is
/// consumed; otherwise it is the character between the first numbers.
char find_separator(TextReader& text, const ReadState& state);

}  // namespace ptxrt::matrix

#pragma once

#include "ptxrt/ptx/outline.hpp"

namespace ptxrt::ptx {

/// The source line that a line of PTX names, if it is a `.loc` directive. Code that the compiler
/// made up gets line 0.
std::optional<Origin> read_loc(std::string_view line, const Outline& outline);

/// The source line of a routine's first `.loc` directive, which is that of its declaration.
std::optional<Origin> origin_of(const Routine& routine, const Outline& outline);

}  // namespace ptxrt::ptx

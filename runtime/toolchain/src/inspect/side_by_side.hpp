#pragma once

#include "inspect/source_lines.hpp"
#include "ptxrt/toolchain/inspect.hpp"

namespace ptxrt::detail {

/// An HTML table with a row for each of a kernel's source lines, beside the PTX and the SASS that
/// came from it. Empty if the kernel has no listings.
std::string side_by_side(const KernelInspection& kernel, SourceLines& source);

}  // namespace ptxrt::detail

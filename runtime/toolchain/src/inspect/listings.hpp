// The PTX and the machine code of each kernel, line by line, and the spills in that machine code.
#pragma once

#include "ptxrt/toolchain/inspect.hpp"

namespace ptxrt::detail {

/// Fills in KernelInspection::ptx from `image`, if that is PTX.
void add_ptx_listings(Inspection& inspection, const Image& image);

/// Whether the options ask for something of these kernels that only their machine code tells.
bool needs_disassembly(const Inspection& inspection, const InspectOptions& options);

/// Fills in the kernels' spills and, if the options ask for it, their SASS. `cubin` is the
/// inspected image, or was assembled from it. If nvdisasm is missing or fails, a diagnostic says
/// so.
void add_disassembly(Inspection& inspection, const Image& cubin, const InspectOptions& options);

}  // namespace ptxrt::detail

// From a case to its outputs on one device.
#pragma once

#include "differential/kernels/case.hpp"
#include "ptxrt/context.hpp"

namespace ptxrt::test::whole {

enum class Build { optimised, debug };

/// The case's PTX, from NVRTC. If PTXRT_KERNEL_PTX_DIR names a folder, it is NAME.ptx from there
/// instead, or NAME.debug.ptx, and nothing if the folder lacks that file.
std::optional<Image> ptx_of(const Case& test_case, Build build);

/// Runs the case's launches. The inputs are the same for every device and standard library.
std::vector<Output> outputs_of(const Case& test_case, const Image& ptx, const Context& context);

}  // namespace ptxrt::test::whole

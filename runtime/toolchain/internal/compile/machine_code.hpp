// The cubins that go beside embedded PTX.
#pragma once

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

bool has_ptxas();

/// The target of the cubin that a GPU gets from PTX: sm_90a stays sm_90a on its own GPU.
inline Arch cubin_target(Arch ptx, Arch gpu) { return ptx.number == gpu.number ? ptx : gpu; }

/// The cubin of `ptx`, which NVRTC made from `source`. ptxas alone takes a third of the time of
/// another compile. NVRTC steps in where ptxas is missing, and to name the source line of an error.
Image machine_code(const Source& source, CompileOptions options, const Image& ptx, Arch gpu);

}  // namespace ptxrt::detail

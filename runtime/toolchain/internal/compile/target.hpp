// Choosing what to compile for.
#pragma once

#include "ptxrt/compile.hpp"
#include "ptxrt/device.hpp"

namespace ptxrt::detail {

/// Whether the compiler generates code for this architecture.
bool supports(const CompilerInfo& compiler, Arch arch);

/// Throws unless it does, naming the compiler's path and what it does support.
void require_support(const CompilerInfo& compiler, Arch arch);

/// The target that lets a source use all that one GPU has: sm_90a for sm_90.
Arch specific_target(const CompilerInfo& compiler, Arch gpu);

/// What target_for() gives.
Arch best_target(const CompilerInfo& compiler, Arch gpu, bool emulated);

/// `options`, with the output and, unless one is given, the architecture that suit the device.
/// Machine code where possible, since PTX from a toolkit newer than the driver does not load.
CompileOptions suited_to(const Device& device, CompileOptions options);

}  // namespace ptxrt::detail

// Choosing what to compile for.
#pragma once

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

/// Whether the compiler generates code for this architecture.
bool supports(const CompilerInfo& compiler, Arch arch);

/// Throws unless supports(compiler, arch), naming the compiler's path and the targets that it has.
void require_support(const CompilerInfo& compiler, Arch arch);

/// The target that lets a source use all that one GPU has: sm_90a for sm_90.
Arch specific_target(const CompilerInfo& compiler, Arch gpu);

/// `gpu` itself if the compiler supports it; otherwise the newest older target that it supports.
Arch nearest_target(const CompilerInfo& compiler, Arch gpu);

/// The nearest_target(), made architecture-specific if it is `gpu` itself.
Arch best_target(const CompilerInfo& compiler, Arch gpu);

}  // namespace ptxrt::detail

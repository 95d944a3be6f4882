#pragma once

#include "ptxrt/ptx/compatibility.hpp"
#include "ptxrt/toolchain/load_options.hpp"

namespace ptxrt::detail {

/// Throws for JIT options that are out of range or contradict each other. The driver would ignore
/// most such options in silence.
void validate(const LoadOptions& options);

/// As validate(options), and also throws for options that the GPU or its driver does not support.
void validate(const LoadOptions& options, const ptx::Platform& platform);

}  // namespace ptxrt::detail

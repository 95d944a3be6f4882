// The JIT options that limit a kernel's registers, and the cases where the compiler ignores them.
#pragma once

#include <span>

#include "ptxrt/image.hpp"
#include "ptxrt/toolchain/load_options.hpp"

namespace ptxrt::detail {

/// The most registers a thread can have if `blocks` blocks of `threads` are to fit on an SM.
std::size_t registers_to_fit(std::size_t threads, std::size_t blocks = 1);

/// A warning for each of `kernels` that uses more registers than `options` allow, which names the
/// option and why it did not hold. The kernels were made from `inputs`, and `file` is the result.
std::vector<Diagnostic> register_cap_warnings(const LoadOptions& options,
                                              const std::vector<KernelResources>& kernels,
                                              std::span<const Image> inputs,
                                              const std::string& file);

}  // namespace ptxrt::detail

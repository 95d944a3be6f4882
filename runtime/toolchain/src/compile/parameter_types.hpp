// The C++ types of the parameters of `extern "C"` kernels, which their symbols do not encode.
#pragma once

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

/// Compiles `source` a second time to fill in the parameter types of its `extern "C"` kernels.
void add_extern_c_types(std::vector<Signature>& kernels, const Source& source,
                        const CompileOptions& options);

/// A copy of `image`, which was compiled from `source`, in which the pointer parameters of
/// `extern "C"` kernels have their C++ types.
Image with_pointer_types(const Image& image, const Source& source, const CompileOptions& options);

}  // namespace ptxrt::detail

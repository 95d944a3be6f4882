#pragma once

#include "ptxrt/compile.hpp"

namespace ptxrt::detail {

/// A copy of `image`, which was compiled from `source`, in which the pointer parameters of
/// `extern "C"` kernels have their C++ types.
Image with_pointer_types(const Image& image, const Source& source, const CompileOptions& options);

}  // namespace ptxrt::detail

// Choosing what to compile for a device.
#pragma once

#include "ptxrt/compile.hpp"

namespace ptxrt::detail {

/// `options`, with the output kind and, unless one is given, the architecture that suit the device.
/// The output is a cubin where possible, since PTX from a toolkit newer than the driver is refused.
CompileOptions suited_to(const Device& device, CompileOptions options);

}  // namespace ptxrt::detail

// The compiler of toolchain/compile.hpp, and the choice of a target for a Device.
#pragma once

#include "ptxrt/device.hpp"
#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt {

/// target_for(Arch) for the device's architecture. The emulator never gets an `a` suffix.
Arch target_for(const Device& device);

}  // namespace ptxrt

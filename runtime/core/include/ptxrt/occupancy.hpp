// The occupancy calculator of toolchain/occupancy.hpp, with the Device to ask it about.
#pragma once

#include "ptxrt/device.hpp"
#include "ptxrt/toolchain/occupancy.hpp"

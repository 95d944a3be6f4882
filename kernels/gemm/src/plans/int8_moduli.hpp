#pragma once

#include "device/int8/layout.hpp"

namespace ptxrt::ops::int8 {

/// The moduli, and all that the kernels derive from them.
const ModuliTable& moduli_table();

}  // namespace ptxrt::ops::int8

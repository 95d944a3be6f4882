// inspect() and check() of toolchain/inspect.hpp, and the inspection of a loaded Module.
#pragma once

#include "ptxrt/link.hpp"
#include "ptxrt/module.hpp"
#include "ptxrt/occupancy.hpp"
#include "ptxrt/toolchain/inspect.hpp"

namespace ptxrt {

/// Inspects a loaded module, with the resource figures that the driver reports.
Inspection inspect(const Module& module, std::size_t dynamic_shared_bytes = 0);

}  // namespace ptxrt

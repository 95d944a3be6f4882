// Opening the machine's NVIDIA driver.
#pragma once

#include "driver/table.hpp"

namespace ptxrt::detail {

/// The table of libcuda.so.1, opened and initialised on first use. Throws an Error of kind
/// no_device that says why there is no usable driver.
const driver::Table& installed_driver();

/// Calls cuInit and checks that the driver is new enough. Throws as installed_driver() does.
void initialise_driver(const driver::Table& table);

/// The CUDA version that the driver supports.
Version driver_version(const driver::Table& table);

}  // namespace ptxrt::detail

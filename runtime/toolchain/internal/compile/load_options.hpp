#pragma once

#include <utility>
#include <vector>

#include "ptxrt/device.hpp"
#include "ptxrt/load.hpp"

namespace ptxrt::detail {

/// Throws for options that are out of range or contradict each other. The driver would ignore most
/// of these in silence.
void validate(const LoadOptions& options);

/// Throws for those, and for options that do not suit the device.
void validate(const LoadOptions& options, const DeviceProperties& device);

/// The options that shape the code, as pairs of a CUjit_option and its value.
std::vector<std::pair<int, unsigned>> driver_options(const LoadOptions& options);

}  // namespace ptxrt::detail

#pragma once

#include "core/device_state.hpp"
#include "image/selection.hpp"

namespace ptxrt::detail {

/// A device, as the choice among images sees it.
inline Loader loader_of(const Device& device) {
  const DeviceProperties& properties = device.properties();
  const driver::Capabilities& capabilities = capabilities_of(device);
  return {{properties.arch, properties.driver},
          capabilities.runs_machine_code,
          device.arch().number <= capabilities.newest_full_isa};
}

}  // namespace ptxrt::detail

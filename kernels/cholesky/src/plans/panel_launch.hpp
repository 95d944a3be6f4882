// What a device needs to run panel.cuh, which both the factorisation and the solve use.
#pragma once

#include <algorithm>

#include "plan.hpp"

namespace ptxrt::ops::potrf {

/// The launch with enough blocks to fill the device, but no more than there are `tiles`.
inline LaunchConfig panel_config(const DeviceModel& device, Math math, DataType type, Size tiles) {
  const Size storage_bytes = dispatch(type, []<class T>() { return sizeof(SharedStorage<T>); });
  return {.grid = std::min(tiles, 2 * device.sm_count),
          .block = tile_threads,
          .shared_bytes = stages_bytes(math, type) + storage_bytes};
}

/// Whether the device has the instructions for `math`, and the shared memory that its blocks need.
inline bool supports(const DeviceModel& device, Math math, DataType type) {
  if (math == Math::fma) return true;
  return (math == Math::mma ? device.has_tensor_cores : device.has_wgmma) &&
         panel_config(device, math, type, 1).shared_bytes <= device.shared_bytes_per_block;
}

/// Whether the device loads the sm_90a code, which alone has the SYRK kernel and look-ahead.
inline bool has_syrk(const DeviceModel& device, Math math) {
  return math != Math::fma && device.has_wgmma;
}

}  // namespace ptxrt::ops::potrf

#include "common/device_model.hpp"

namespace ptxrt::ops {

DeviceModel DeviceModel::of(const Device& device) {
  return {.sm_count = device.properties().sm_count,
          .shared_bytes_per_sm = device.limits().shared_bytes_per_sm,
          .shared_bytes_per_block = device.limits().shared_bytes_opt_in,
          .has_tensor_cores = device.has(Feature::tensor_cores),
          .has_wgmma = device.has(Feature::wgmma),
          .has_programmatic_launch = device.has(Feature::programmatic_launch),
          .tf32_penalty = device.has(Feature::wgmma) ? 1.0 : 3.0,
          .timings = {
#include "h100_timings.inc"
          }};
}

}  // namespace ptxrt::ops

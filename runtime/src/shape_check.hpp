// Whether a grid, a block and its shared memory suit a kernel and its device.
#pragma once

#include "function_state.hpp"

namespace ptxrt::detail {

inline bool within(const Dim3& extent, const std::array<std::size_t, 3>& limit) {
  // Zero and negative extents wrap round to huge ones.
  const auto fits = [](std::int64_t value, std::size_t most) {
    return static_cast<std::size_t>(value) - 1 < most;
  };
  return fits(extent.x, limit[0]) && fits(extent.y, limit[1]) && fits(extent.z, limit[2]);
}

inline std::size_t volume(const Dim3& block) {
  return static_cast<std::size_t>(block.x * block.y * block.z);
}

inline bool shape_fits(const LaunchConfig& config, const FunctionState& kernel) {
  const DeviceLimits& limits = kernel.context.properties().limits;
  const auto& required = kernel.signature.required_block;
  return within(config.grid, limits.grid) && within(config.block, limits.block) &&
         volume(config.block) <= kernel.max_threads &&
         (!required || config.block == Dim3((*required)[0], (*required)[1], (*required)[2]));
}

/// Throws the LaunchError that explains why shape_fits() is false.
[[noreturn]] void refuse_shape(const LaunchConfig& config, const FunctionState& kernel);

/// Throws a LaunchError unless the device has room for this much dynamic shared memory.
void check_shared(std::size_t dynamic_bytes, const FunctionState& kernel);

}  // namespace ptxrt::detail

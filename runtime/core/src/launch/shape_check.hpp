// Whether a grid, a block and its shared memory suit a kernel and its device.
#pragma once

#include "core/launch_limits.hpp"
#include "launch/function_state.hpp"

namespace ptxrt::detail {

inline bool shape_fits(const LaunchConfig& config, const FunctionState& kernel) {
  const auto& required = kernel.signature.required_block;
  return within(config.grid, kernel.max_grid) && within(config.block, kernel.max_block) &&
         volume(config.block) <= kernel.max_threads &&
         (!kernel.has_required_block ||
          config.block == Dim3((*required)[0], (*required)[1], (*required)[2]));
}

/// Throws the LaunchError that explains why shape_fits() is false.
[[noreturn]] void refuse_shape(const LaunchConfig& config, const FunctionState& kernel);

/// Throws a LaunchError unless the device has room for this much dynamic shared memory.
void check_shared(std::size_t dynamic_bytes, const FunctionState& kernel);

/// A larger cluster has to be opted into, and not every GPU takes one.
constexpr std::size_t portable_cluster_blocks = 8;

/// Throws unless the device supports the launch attributes, and the cluster shape is valid.
void check_attributes(const LaunchConfig& config, const FunctionState& kernel);

/// Throws a LaunchError if a cooperative launch has more blocks than can run at once.
void check_resident(const LaunchConfig& config, std::size_t resident, const FunctionState& kernel);

}  // namespace ptxrt::detail

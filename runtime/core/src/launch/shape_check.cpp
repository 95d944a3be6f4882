#include "launch/shape_check.hpp"

#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

/// The registers that a block takes. An SM gives them to whole warps, in units of eight per thread,
/// from four equal register files.
std::size_t registers_needed(std::size_t threads, std::size_t per_thread) {
  return ceil_div(threads, 128) * 128 * ceil_div(per_thread, 8) * 8;
}

}  // namespace

void refuse_shape(const LaunchConfig& config, const FunctionState& kernel) {
  check_against_device({config.grid, config.block}, kernel.context.device(), *kernel.name);
  const DeviceLimits& limits = kernel.context.properties().limits;
  const std::size_t threads = volume(config.block);
  const auto block = describe_block(config.block);
  if (const auto& required = kernel.signature.required_block) {
    const Dim3 shape((*required)[0], (*required)[1], (*required)[2]);
    if (shape != config.block) {
      refuse_launch(*kernel.name,
                    format("{}, but the kernel requires {} (.reqntid)", block, to_string(shape)));
    }
  }
  const std::size_t registers = kernel.resources.registers.value_or(0);
  if (kernel.signature.max_threads != kernel.max_threads &&
      registers_needed(kernel.max_threads + 32, registers) > limits.registers_per_block) {
    refuse_launch(
        *kernel.name,
        format("{} of {} registers each, which takes {} registers, but a block has {}\n  use at "
               "most {} threads, or load with {{.threads_per_block = {}}}",
               block, registers, registers_needed(threads, registers), limits.registers_per_block,
               kernel.max_threads, threads));
  }
  refuse_launch(*kernel.name,
                format("{}, but the kernel was compiled for at most {} (__launch_bounds__, "
                       ".maxntid or the max_threads_per_block option)",
                       block, kernel.max_threads));
}

void check_shared(std::size_t dynamic_bytes, const FunctionState& kernel) {
  const std::size_t ceiling = kernel.context.properties().limits.shared_bytes_opt_in;
  const std::size_t fixed = kernel.resources.shared_bytes.value_or(0);
  if (dynamic_bytes <= ceiling - fixed) return;
  refuse_launch(*kernel.name,
                format("{} bytes of dynamic shared memory and {} of static are more than the {} "
                       "that the device allows a block\n  ask for at most {}",
                       dynamic_bytes, fixed, ceiling, ceiling - fixed));
}

void check_attributes(const LaunchConfig& config, const FunctionState& kernel) {
  const Device device = kernel.context.device();
  if (config.cooperative) device.require(Feature::cooperative_launch);
  if (config.programmatic) device.require(Feature::programmatic_launch);
  const auto& [grid, cluster] = std::tie(config.grid, config.cluster);
  if (cluster == Dim3{}) return;
  device.require(Feature::clusters);

  constexpr std::size_t most = 2 * portable_cluster_blocks;
  if (!within(cluster, {most, most, most}) || volume(cluster) > most) {
    refuse_launch(*kernel.name, format("the cluster is {}, but must have 1 to {} blocks",
                                       to_string(cluster), most));
  }
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    refuse_launch(*kernel.name,
                  format("the grid is {}, which is not a whole number of clusters of {}",
                         to_string(grid), to_string(cluster)));
  }
}

void check_resident(const LaunchConfig& config, std::size_t resident, const FunctionState& kernel) {
  if (volume(config.grid) <= resident) return;
  refuse_launch(*kernel.name,
                format("a cooperative launch runs all its {} blocks at once, but the device holds "
                       "only {} of {} threads",
                       volume(config.grid), resident, volume(config.block)));
}

}  // namespace ptxrt::detail

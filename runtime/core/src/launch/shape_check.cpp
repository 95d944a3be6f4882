#include "launch/shape_check.hpp"

#include "support/format.hpp"

namespace ptxrt {

using support::format;

std::string to_string(const Dim3& extent) {
  return format("{} x {} x {}", extent.x, extent.y, extent.z);
}

namespace detail {
namespace {

[[noreturn]] void refuse_launch(const std::string& kernel, std::string_view problem) {
  throw LaunchError(format("{}: {}", kernel, problem), kernel);
}

[[noreturn]] void refuse_launch(const FunctionState& kernel, std::string_view problem) {
  refuse_launch(*kernel.name, problem);
}

std::string describe_block(const Dim3& block) {
  return format("the block is {} = {} threads", to_string(block), volume(block));
}

void check_extent(const std::string& kernel, std::string_view what, const Dim3& extent,
                  const std::array<std::size_t, 3>& limit) {
  if (within(extent, limit)) return;
  const std::array values{extent.x, extent.y, extent.z};
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    const auto start = format("{}.{} is {}", what, "xyz"[axis], values.at(axis));
    if (values.at(axis) < 1) refuse_launch(kernel, start + ", but it must be at least 1");
    if (static_cast<std::size_t>(values.at(axis)) <= limit.at(axis)) continue;
    const bool x_has_room = what == "grid" && axis != 0;
    refuse_launch(
        kernel,
        format("{}, but the device allows at most {}{}", start, limit.at(axis),
               x_has_room ? format("\n  put the long side on grid.x, which goes up to {}", limit[0])
                          : ""));
  }
}

/// An SM hands out registers to whole warps, in units of eight per thread, from four equal files.
std::size_t registers_needed(std::size_t threads, std::size_t per_thread) {
  return ceil_div(threads, 128) * 128 * ceil_div(per_thread, 8) * 8;
}

}  // namespace

void check_against_device(const LaunchConfig& config, const Device& device,
                          const std::string& kernel) {
  const DeviceLimits& limits = device.limits();
  check_extent(kernel, "grid", config.grid, limits.grid);
  check_extent(kernel, "block", config.block, limits.block);
  if (volume(config.block) > limits.threads_per_block) {
    refuse_launch(kernel, format("{}, but the device allows at most {}",
                                 describe_block(config.block), limits.threads_per_block));
  }
  if (config.shared_bytes > limits.shared_bytes_opt_in) {
    refuse_launch(
        kernel,
        format(
            "{} bytes of dynamic shared memory are more than the {} that the device allows a block",
            config.shared_bytes, limits.shared_bytes_opt_in));
  }
}

void refuse_shape(const LaunchConfig& config, const FunctionState& kernel) {
  check_against_device({config.grid, config.block}, kernel.context.device(), *kernel.name);
  const DeviceLimits& limits = kernel.context.properties().limits;
  const std::size_t threads = volume(config.block);
  const auto block = describe_block(config.block);
  if (const auto& required = kernel.signature.required_block) {
    const Dim3 shape((*required)[0], (*required)[1], (*required)[2]);
    if (shape != config.block) {
      refuse_launch(kernel,
                    format("{}, but the kernel requires {} (.reqntid)", block, to_string(shape)));
    }
  }
  const std::size_t registers = kernel.resources.registers.value_or(0);
  if (kernel.signature.max_threads != kernel.max_threads &&
      registers_needed(kernel.max_threads + 32, registers) > limits.registers_per_block) {
    refuse_launch(
        kernel,
        format("{} of {} registers each, which takes {} registers, but a block has {}\n  use at "
               "most {} threads, or load with {{.threads_per_block = {}}}",
               block, registers, registers_needed(threads, registers), limits.registers_per_block,
               kernel.max_threads, threads));
  }
  refuse_launch(kernel, format("{}, but the kernel was compiled for at most {} (__launch_bounds__, "
                               ".maxntid or the max_threads_per_block option)",
                               block, kernel.max_threads));
}

void check_shared(std::size_t dynamic_bytes, const FunctionState& kernel) {
  const std::size_t ceiling = kernel.context.properties().limits.shared_bytes_opt_in;
  const std::size_t fixed = kernel.resources.shared_bytes.value_or(0);
  if (dynamic_bytes <= ceiling - fixed) return;
  refuse_launch(kernel,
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
    refuse_launch(kernel, format("the cluster is {}, but must have 1 to {} blocks",
                                 to_string(cluster), most));
  }
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    refuse_launch(kernel, format("the grid is {}, which is not a whole number of clusters of {}",
                                 to_string(grid), to_string(cluster)));
  }
}

void check_resident(const LaunchConfig& config, std::size_t resident, const FunctionState& kernel) {
  if (volume(config.grid) <= resident) return;
  refuse_launch(kernel,
                format("a cooperative launch runs all its {} blocks at once, but the device holds "
                       "only {} of {} threads",
                       volume(config.grid), resident, volume(config.block)));
}

}  // namespace detail
}  // namespace ptxrt

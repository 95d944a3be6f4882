#include "core/launch_limits.hpp"

#include "support/format.hpp"

namespace ptxrt {

using support::format;

std::string to_string(const Dim3& extent) {
  return format("{} x {} x {}", extent.x, extent.y, extent.z);
}

namespace detail {
namespace {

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

}  // namespace

void refuse_launch(const std::string& kernel, std::string_view problem) {
  throw LaunchError(format("{}: {}", kernel, problem), kernel);
}

std::string describe_block(const Dim3& block) {
  return format("the block is {} = {} threads", to_string(block), volume(block));
}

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

}  // namespace detail
}  // namespace ptxrt

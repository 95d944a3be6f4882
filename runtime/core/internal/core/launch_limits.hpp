// The limits that a device puts on every launch, whatever the kernel.
#pragma once

#include "ptxrt/device.hpp"
#include "ptxrt/function.hpp"

namespace ptxrt::detail {

inline bool within(const Dim3& extent, const std::array<std::size_t, 3>& limit) {
  // Whether `value` is 1 to `most`. Zero and negative values wrap round to huge ones.
  const auto fits = [](std::int64_t value, std::size_t most) {
    return static_cast<std::size_t>(value) - 1 < most;
  };
  return fits(extent.x, limit[0]) && fits(extent.y, limit[1]) && fits(extent.z, limit[2]);
}

inline std::size_t volume(const Dim3& block) {
  return static_cast<std::size_t>(block.x * block.y * block.z);
}

/// Throws a LaunchError if the grid, the block or the shared memory exceeds the device's limits.
void check_against_device(const LaunchConfig& config, const Device& device,
                          const std::string& kernel);

/// "the block is 16 x 16 x 1 = 256 threads".
std::string describe_block(const Dim3& block);

/// Throws a LaunchError that reads "kernel: problem".
[[noreturn]] void refuse_launch(const std::string& kernel, std::string_view problem);

}  // namespace ptxrt::detail

#pragma once

#include <array>
#include <span>

#include "emulator/emulator.hpp"
#include "global_memory.hpp"
#include "module.hpp"

namespace ptxrt::emulator {

using Index3 = std::array<unsigned, 3>;

class LaunchSanitizer;

inline std::uint64_t volume(const Index3& extent) {
  return std::uint64_t{extent[0]} * extent[1] * extent[2];
}

/// The sizes and attributes that a launch asks for.
struct LaunchShape {
  Index3 grid{};
  Index3 block{};
  std::size_t dynamic_shared_bytes = 0;
  Index3 cluster{1, 1, 1};
  bool has_explicit_cluster = false;
  bool cooperative = false;
  bool programmatic = false;

  /// The grid's size in clusters.
  [[nodiscard]] Index3 clusters() const {
    return {grid[0] / cluster[0], grid[1] / cluster[1], grid[2] / cluster[2]};
  }
};

struct Launch : LaunchShape {
  const DeviceConfig& device;
  const Kernel& kernel;
  GlobalMemory& memory;
  std::span<std::byte> parameters;
  std::uint64_t id;            ///< %gridid.
  Address workspace;           ///< Of a cooperative launch, for its grid-wide barrier; else 0.
  LaunchSanitizer* sanitizer;  ///< Null unless the device sanitizes.

  [[nodiscard]] const Program& program() const { return kernel.module->program(); }
  [[nodiscard]] unsigned threads() const { return block[0] * block[1] * block[2]; }
};

/// The threadIdx or blockIdx for a linear index within `extent`.
inline Index3 index_in(const Index3& extent, std::uint64_t number) {
  return {static_cast<unsigned>(number % extent[0]),
          static_cast<unsigned>(number / extent[0] % extent[1]),
          static_cast<unsigned>(number / extent[0] / extent[1])};
}

/// "(1, 0, 0)".
std::string to_string(const Index3& index);

/// How many blocks of this size one SM holds. Registers are not counted, since PTX has no limit.
std::size_t blocks_on_one_sm(const DeviceLimits& limits, const Kernel& kernel, std::size_t threads,
                             std::size_t dynamic_shared_bytes);

/// Runs every block to its end. A Failure names the kernel, block, thread and line.
void run_grid(const Launch& launch);

}  // namespace ptxrt::emulator

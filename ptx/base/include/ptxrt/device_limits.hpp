#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "ptxrt/arch.hpp"

namespace ptxrt {

/// A device's limits on a launch, and on the blocks that are resident on a multiprocessor (SM).
struct DeviceLimits {
  std::size_t threads_per_block = 1024;
  std::array<std::size_t, 3> block{1024, 1024, 64};
  std::array<std::size_t, 3> grid{2147483647, 65535, 65535};
  std::size_t registers_per_block = 65536;
  std::size_t shared_bytes_per_block = 49152;  ///< Shared memory per block by default.
  std::size_t shared_bytes_opt_in = 49152;     ///< Shared memory per block after opting in.
  std::size_t shared_bytes_reserved = 0;       ///< Shared memory that CUDA takes from each block.
  std::size_t threads_per_sm = 0;
  std::size_t blocks_per_sm = 0;
  std::size_t registers_per_sm = 65536;
  std::size_t shared_bytes_per_sm = 0;

  /// NVIDIA's published limits for an architecture from sm_50 on; nullopt for an unknown one.
  static std::optional<DeviceLimits> of(Arch arch);

  bool operator==(const DeviceLimits&) const = default;
};

}  // namespace ptxrt

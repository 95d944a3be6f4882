#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "ptxrt/arch.hpp"

namespace ptxrt {

/// What bounds a launch, and how many blocks fit on a multiprocessor (SM).
struct DeviceLimits {
  std::size_t threads_per_block = 1024;
  std::array<std::size_t, 3> block{1024, 1024, 64};
  std::array<std::size_t, 3> grid{2147483647, 65535, 65535};
  std::size_t registers_per_block = 65536;
  std::size_t shared_bytes_per_block = 49152;  ///< Without opting in.
  std::size_t shared_bytes_opt_in = 49152;     ///< The most that a block can have.
  std::size_t shared_bytes_reserved = 0;       ///< Kept by the system for each block.
  std::size_t threads_per_sm = 0;
  std::size_t blocks_per_sm = 0;
  std::size_t registers_per_sm = 65536;
  std::size_t shared_bytes_per_sm = 0;

  /// The published limits of an architecture from sm_50 on; nothing for one that is not known.
  static std::optional<DeviceLimits> of(Arch arch);

  bool operator==(const DeviceLimits&) const = default;
};

}  // namespace ptxrt

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "ptxrt/compiler_log.hpp"
#include "ptxrt/device_limits.hpp"

namespace ptxrt {

/// A resource of an SM that limits the number of resident blocks.
enum class OccupancyLimit { warps, registers, shared_memory, blocks, barriers };

/// The enumerator's name.
std::string_view to_string(OccupancyLimit limit);

/// A kernel's theoretical occupancy at one block size.
struct Occupancy {
  std::size_t threads_per_block = 0;
  std::size_t blocks_per_sm = 0;  ///< Resident blocks per SM; 0 if the block does not fit.
  double fraction = 0;            ///< Resident warps over the SM's maximum, from 0 to 1.
  std::vector<OccupancyLimit> limited_by{};
};

/// Computes occupancy with the toolkit's calculator (cuda_occupancy.h); needs no device. Returns
/// nullopt if the kernel's register count is unknown, or if `arch` is newer than the toolkit that
/// built ptxrt.
std::optional<Occupancy> occupancy(const KernelResources& kernel, Arch arch,
                                   std::size_t threads_per_block,
                                   std::size_t dynamic_shared_bytes = 0);

}  // namespace ptxrt

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "ptxrt/compiler_log.hpp"
#include "ptxrt/device_limits.hpp"

namespace ptxrt {

/// What an SM runs out of first.
enum class OccupancyLimit { warps, registers, shared_memory, blocks, barriers };

/// The enumerator's name.
std::string_view to_string(OccupancyLimit limit);

/// How full a kernel keeps an SM at one block size.
struct Occupancy {
  std::size_t threads_per_block = 0;
  std::size_t blocks_per_sm = 0;  ///< 0 if not even one fits.
  double fraction = 0;            ///< Of the warps that an SM can hold.
  std::vector<OccupancyLimit> limited_by{};
};

/// By the toolkit's occupancy calculator; needs no device. Nothing if the kernel's registers are
/// not known, or the architecture is newer than the toolkit that ptxrt was built with.
std::optional<Occupancy> occupancy(const KernelResources& kernel, Arch arch,
                                   std::size_t threads_per_block,
                                   std::size_t dynamic_shared_bytes = 0);

}  // namespace ptxrt

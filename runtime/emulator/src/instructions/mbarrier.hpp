#pragma once

#include "cluster.hpp"

namespace ptxrt::emulator {

/// An mbarrier that a lane uses, and those of the block that has it.
struct MbarrierAt {
  MemoryAccess memory;
  Mbarriers& owner;
};

/// Throws a Failure unless the address is in shared memory. The sanitizer also checks that the
/// mbarrier's initialisation comes before this use.
MbarrierAt find_mbarrier(Warp& warp, unsigned lane, ptx::Space space, Address address);

}  // namespace ptxrt::emulator

#pragma once

#include <cuda.h>

#include "ptxrt/device_limits.hpp"

namespace ptxrt::driver {

/// Calls `visit(attribute, limit)` for each member of a DeviceLimits.
template <class Limits, class Visit>
void for_each_limit(Limits& limits, Visit visit) {
  visit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, limits.threads_per_block);
  visit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, limits.block[0]);
  visit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, limits.block[1]);
  visit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, limits.block[2]);
  visit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, limits.grid[0]);
  visit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, limits.grid[1]);
  visit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, limits.grid[2]);
  visit(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, limits.registers_per_block);
  visit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, limits.shared_bytes_per_block);
  visit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, limits.shared_bytes_opt_in);
  visit(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, limits.shared_bytes_reserved);
  visit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, limits.threads_per_sm);
  visit(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, limits.blocks_per_sm);
  visit(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, limits.registers_per_sm);
  visit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, limits.shared_bytes_per_sm);
}

}  // namespace ptxrt::driver

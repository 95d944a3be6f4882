// The attributes of functions, cooperative launches and occupancy.
#include "api/kernel_launch.hpp"
#include "libcuda/bodies.hpp"

namespace ptxrt::emulator {
namespace {

/// Nothing for the attributes that the emulator itself gives.
std::optional<std::size_t> further_attribute(const DeviceConfig& device, const Kernel& kernel,
                                             CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_NUM_REGS:  // PTX has no limit. This count never limits occupancy.
      return std::bit_floor(device.limits.registers_per_sm / device.limits.threads_per_sm);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return kernel.routine->frame_bytes;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
      return kernel.module->constant_bytes();
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return kernel.target.number;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return device.arch.number;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return kernel.carveout;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
      return kernel.required_cluster ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return kernel.required_cluster.value_or(Index3{}).at(
          attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      return kernel.allows_large_clusters ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA:
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      return 0;
    default:
      return std::nullopt;
  }
}

int read_attribute(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  libcuda::function_attribute(&value, attribute, function);
  return value;
}

int resident_blocks(CUfunction function, int threads, std::size_t shared_bytes) {
  int blocks = 0;
  api::blocks_per_sm(&blocks, function, threads, shared_bytes);
  return blocks;
}

void require_occupancy_flags(unsigned flags) {
  require_valid(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE, "there is no such occupancy flag");
}

}  // namespace

void libcuda::function_attribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  const auto further = [&] {
    const LockedContext context;
    return further_attribute(context->device, *context->functions.at(function), attribute);
  }();
  if (!further) return api::function_attribute(value, attribute, function);
  deref(value) = static_cast<int>(*further);
}

/// A hint, and the emulator has no cache.
void api::set_function_cache_config(CUfunction function, CUfunc_cache config) {
  LockedContext()->functions.at(function);
  require_valid(config <= CU_FUNC_CACHE_PREFER_EQUAL, "there is no such cache configuration");
}

void api::set_function_bank_size(CUfunction function, CUsharedconfig config) {
  LockedContext()->functions.at(function);
  set_bank_size(config);
}

/// Only cuLaunch and cuLaunchGrid would use the shape, and they are not provided. PyCUDA sets it
/// before each cuLaunchKernel.
void api::set_block_shape(CUfunction function, int x, int y, int z) {
  LockedContext()->functions.at(function);
  require_valid(x > 0 && y > 0 && z > 0, "the block has no threads");
}

void api::launch_cooperative(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned block_x, unsigned block_y, unsigned block_z,
                             unsigned shared_bytes, CUstream stream, void** arguments) {
  const LockedContext context;
  const LaunchShape shape{.grid = {grid_x, grid_y, grid_z},
                          .block = {block_x, block_y, block_z},
                          .dynamic_shared_bytes = shared_bytes,
                          .cooperative = true};
  enqueue(*context, stream, KernelLaunch(*context, function, shape, arguments, nullptr));
}

void api::blocks_per_sm_with_flags(int* count, CUfunction function, int threads,
                                   std::size_t shared_bytes, unsigned flags) {
  require_occupancy_flags(flags);
  blocks_per_sm(count, function, threads, shared_bytes);
}

/// The largest block among those that put the most threads on an SM.
void api::best_block_size(int* grid, int* block, CUfunction function, CUoccupancyB2DSize shared_for,
                          std::size_t shared_bytes, int limit) {
  require_valid(limit >= 0, "the limit on the block's size is negative");
  const int most = read_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (limit == 0 || limit > most) limit = most;
  int best_threads = 0;
  int best_blocks = 0;
  for (auto whole = static_cast<int>(align_up(limit, warp_size)); whole > 0; whole -= warp_size) {
    const int threads = std::min(whole, limit);
    const int blocks = resident_blocks(function, threads,
                                       shared_for != nullptr ? shared_for(threads) : shared_bytes);
    if (blocks * threads <= best_blocks * best_threads) continue;
    best_threads = threads;
    best_blocks = blocks;
  }
  deref(grid) = best_blocks * static_cast<int>(stand_in_device().sm_count);
  deref(block) = best_threads;
}

void api::best_block_size_with_flags(int* grid, int* block, CUfunction function,
                                     CUoccupancyB2DSize shared_for, std::size_t shared_bytes,
                                     int limit, unsigned flags) {
  require_occupancy_flags(flags);
  best_block_size(grid, block, function, shared_for, shared_bytes, limit);
}

void api::available_shared_bytes(std::size_t* bytes, CUfunction function, int blocks, int threads) {
  require_valid(blocks > 0 && resident_blocks(function, threads, 0) >= blocks,
                "an SM cannot hold that many blocks");
  std::size_t fits = 0;
  std::size_t too_much =
      read_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) + 1;
  while (too_much - fits > 1) {
    const std::size_t middle = (fits + too_much) / 2;
    (resident_blocks(function, threads, middle) >= blocks ? fits : too_much) = middle;
  }
  deref(bytes) = fits;
}

void api::max_cluster_size(int* size, CUfunction function, const CUlaunchConfig* config) {
  const LockedContext context;
  const Kernel& kernel = *context->functions.at(function);
  deref(config);
  const std::uint64_t most = context->device.arch.number >= 90 ? kernel.max_cluster_blocks() : 0;
  deref(size) = static_cast<int>(kernel.required_cluster ? volume(*kernel.required_cluster) : most);
}

}  // namespace ptxrt::emulator

#include "ptxrt/toolchain/occupancy.hpp"

#include <cuda_occupancy.h>

#include <algorithm>
#include <array>

#include "ptxrt/ceil_div.hpp"

namespace ptxrt {
namespace {

constexpr int threads_per_warp = 32;

cudaOccDeviceProp describe(Arch arch, const DeviceLimits& limits) {
  cudaOccDeviceProp device;
  device.computeMajor = arch.number / 10;
  device.computeMinor = arch.number % 10;
  device.maxThreadsPerBlock = static_cast<int>(limits.threads_per_block);
  device.maxThreadsPerMultiprocessor = static_cast<int>(limits.threads_per_sm);
  device.regsPerBlock = static_cast<int>(limits.registers_per_block);
  device.regsPerMultiprocessor = static_cast<int>(limits.registers_per_sm);
  device.warpSize = threads_per_warp;
  device.sharedMemPerBlock = limits.shared_bytes_per_block;
  device.sharedMemPerMultiprocessor = limits.shared_bytes_per_sm;
  device.numSms = 1;
  device.sharedMemPerBlockOptin = limits.shared_bytes_opt_in;
  device.reservedSharedMemPerBlock = limits.shared_bytes_reserved;
  return device;
}

}  // namespace

std::string_view to_string(OccupancyLimit limit) {
  constexpr std::array<std::string_view, 5> names{"warps", "registers", "shared_memory", "blocks",
                                                  "barriers"};
  return names.at(static_cast<std::size_t>(limit));
}

std::optional<Occupancy> occupancy(const KernelResources& kernel, Arch arch,
                                   std::size_t threads_per_block,
                                   std::size_t dynamic_shared_bytes) {
  const auto limits = DeviceLimits::of(arch);
  if (!limits || !kernel.registers || threads_per_block == 0) return std::nullopt;
  Occupancy found{.threads_per_block = threads_per_block};
  const std::size_t fixed = kernel.shared_bytes.value_or(0);
  if (threads_per_block > limits->threads_per_block) found.limited_by = {OccupancyLimit::warps};
  if (*kernel.registers > 255) found.limited_by = {OccupancyLimit::registers};
  if (fixed > limits->shared_bytes_opt_in ||
      dynamic_shared_bytes > limits->shared_bytes_opt_in - fixed) {
    found.limited_by = {OccupancyLimit::shared_memory};
  }
  if (!found.limited_by.empty()) return found;

  const cudaOccDeviceProp device = describe(arch, *limits);
  const cudaOccDeviceState state;
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = device.maxThreadsPerBlock;
  function.numRegs = static_cast<int>(*kernel.registers);
  function.sharedSizeBytes = fixed;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;  // A launch opts in too.
  function.maxDynamicSharedSizeBytes = limits->shared_bytes_opt_in - fixed;
  function.numBlockBarriers =
      static_cast<int>(std::min<std::size_t>(kernel.barriers.value_or(1), 16));
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state,
                                              static_cast<int>(threads_per_block),
                                              dynamic_shared_bytes) != CUDA_OCC_SUCCESS) {
    return std::nullopt;
  }

  found.blocks_per_sm = static_cast<std::size_t>(result.activeBlocksPerMultiprocessor);
  const std::size_t threads =
      found.blocks_per_sm * ceil_div(threads_per_block, threads_per_warp) * threads_per_warp;
  found.fraction = static_cast<double>(threads) / static_cast<double>(limits->threads_per_sm);
  constexpr std::array flags{OCC_LIMIT_WARPS, OCC_LIMIT_REGISTERS, OCC_LIMIT_SHARED_MEMORY,
                             OCC_LIMIT_BLOCKS, OCC_LIMIT_BARRIERS};
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if ((result.limitingFactors & flags.at(i)) != 0)
      found.limited_by.push_back(static_cast<OccupancyLimit>(i));
  }
  return found;
}

}  // namespace ptxrt

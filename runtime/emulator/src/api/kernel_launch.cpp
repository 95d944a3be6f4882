// Launches and occupancy.
#include "api/kernel_launch.hpp"

#include <algorithm>
#include <cstdio>

#include "api/streams.hpp"

namespace ptxrt::emulator {
namespace {

template <class... Values>
[[noreturn]] void refuse_launch(fmt::format_string<const Values&...> problem,
                                const Values&... values) {
  throw Failure(CUDA_ERROR_INVALID_VALUE, support::format(problem, values...));
}

void validate_extent(const char* what, const Index3& extent,
                     const std::array<std::size_t, 3>& limit) {
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    if (extent[axis] == 0 || extent[axis] > limit[axis])
      refuse_launch("{}.{} is {}, but must be 1 to {}", what, "xyz"[axis], extent[axis],
                    limit[axis]);
  }
}

void validate_shape(const DeviceLimits& limits, const Kernel& kernel, const Index3& grid,
                    const Index3& block, unsigned shared_bytes) {
  validate_extent("grid", grid, limits.grid);
  validate_extent("block", block, limits.block);
  if (const unsigned threads = block[0] * block[1] * block[2]; threads > kernel.max_threads) {
    refuse_launch("the block has {} threads, but the kernel allows at most {}", threads,
                  kernel.max_threads);
  }
  if (kernel.required_block && block != *kernel.required_block) {
    refuse_launch("the block is {}, but the kernel requires {}", to_string(block),
                  to_string(*kernel.required_block));
  }
  if (shared_bytes > kernel.dynamic_shared_limit) {
    refuse_launch("{} bytes of dynamic shared memory are more than the kernel's limit of {}",
                  shared_bytes, kernel.dynamic_shared_limit);
  }
}

}  // namespace

KernelLaunch::KernelLaunch(Context& context, CUfunction function, const Index3& grid,
                           const Index3& block, unsigned shared_bytes, void** arguments,
                           void** extra)
    : function_(function), grid_(grid), block_(block), shared_bytes_(shared_bytes) {
  const Kernel& kernel = *context.functions.at(function);
  kernel.require_supported();
  validate_shape(context.device.limits, kernel, grid, block, shared_bytes);
  if (extra != nullptr) {
    require_valid(arguments == nullptr, "the arguments are given twice, once in `extra`");
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator takes no arguments in `extra`");
  }
  parameters_.resize(kernel.routine->parameter_bytes);
  for (const ValueLocation& parameter : kernel.routine->convention.arguments) {
    require_valid(arguments != nullptr && *arguments != nullptr, "an argument is missing");
    std::copy_n(static_cast<const std::byte*>(*arguments++), parameter.size,
                parameters_.data() + parameter.offset);
  }
}

void KernelLaunch::operator()(Context& context) {
  const Kernel& kernel = *context.functions.at(function_);  // A graph may outlive the module.
  try {
    run_grid({context.device, kernel, context.memory, grid_, block_, shared_bytes_, parameters_});
  } catch (const Failure& fault) {
    context.fault = fault;
  }
  if (kernel.prints) static_cast<void>(std::fflush(stdout));
}

void api::launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                 CUstream stream, void** arguments, void** extra) {
  const LockedContext context;
  enqueue(*context, stream,
          KernelLaunch(*context, function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                       shared_bytes, arguments, extra),
          /*is_kernel=*/true);
}

void api::launch_with(const CUlaunchConfig* config, CUfunction function, void** arguments,
                      void** extra) {
  require_valid(deref(config).numAttrs == 0 || config->attrs != nullptr, "the attributes are null");
  for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_IGNORE)
      throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator takes no launch attributes");
  }
  launch(function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
         config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream, arguments,
         extra);
}

/// The emulator promises to run only one block at a time.
void api::blocks_per_sm(int* count, CUfunction function, int threads, std::size_t shared_bytes) {
  const LockedContext context;
  const Kernel& kernel = *context->functions.at(function);
  require_valid(threads > 0, "the block has no threads");
  const bool fits = std::cmp_less_equal(threads, kernel.max_threads) &&
                    shared_bytes <= kernel.dynamic_shared_limit;
  deref(count) = fits ? 1 : 0;
}

void api::max_active_clusters(int* /*count*/, CUfunction /*function*/,
                              const CUlaunchConfig* /*config*/) {
  throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator has no clusters");
}

}  // namespace ptxrt::emulator

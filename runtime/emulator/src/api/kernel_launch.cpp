// Launches and occupancy.
#include "api/kernel_launch.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "api/streams.hpp"
#include "sanitizer/launch_sanitizer.hpp"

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

void validate_cluster(const DeviceConfig& device, const Kernel& kernel, const LaunchShape& shape) {
  if (!shape.has_explicit_cluster) return;
  const auto refuse = [&](const std::string& problem) {
    throw Failure(CUDA_ERROR_INVALID_CLUSTER_SIZE,
                  support::format("the cluster is {}, but {}", to_string(shape.cluster), problem));
  };
  if (device.arch.number < 90) refuse(to_string(device.arch) + " has no clusters");
  if (kernel.required_cluster && shape.cluster != *kernel.required_cluster)
    refuse("the kernel requires " + to_string(*kernel.required_cluster));
  const unsigned most = kernel.max_cluster_blocks();
  if (std::ranges::max(shape.cluster) > most || volume(shape.cluster) - 1 >= most)
    refuse(support::format("must have 1 to {} blocks", most));
  for (std::size_t axis = 0; axis < shape.grid.size(); ++axis) {
    if (shape.grid[axis] % shape.cluster[axis] != 0)
      refuse("that does not divide the grid of " + to_string(shape.grid));
  }
}

std::size_t occupancy(const DeviceConfig& device, const Kernel& kernel, std::size_t threads,
                      std::size_t shared_bytes) {
  require_valid(threads > 0, "the block has no threads");
  const bool fits = threads <= kernel.max_threads && shared_bytes <= kernel.dynamic_shared_limit;
  return fits ? blocks_on_one_sm(device.limits, kernel, threads, shared_bytes) : 0;
}

void validate_shape(const DeviceConfig& device, const Kernel& kernel, const LaunchShape& shape) {
  const DeviceLimits& limits = device.limits;
  const Index3& grid = shape.grid;
  const Index3& block = shape.block;
  const std::size_t shared_bytes = shape.dynamic_shared_bytes;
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
  validate_cluster(device, kernel, shape);
  const std::size_t resident =
      device.sm_count * occupancy(device, kernel, volume(block), shared_bytes);
  if (shape.cooperative && volume(grid) > resident) {
    throw Failure(
        CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
        support::format("the grid has {} blocks, but the device holds {}", volume(grid), resident));
  }
}

LaunchShape with_required_cluster(LaunchShape shape, const Kernel& kernel) {
  if (shape.has_explicit_cluster || !kernel.required_cluster) return shape;
  shape.cluster = *kernel.required_cluster;
  shape.has_explicit_cluster = true;
  return shape;
}

/// What cooperative groups find through %envreg1 and %envreg2: a size, and the grid's barrier.
Address allocate_grid_workspace(GlobalMemory& memory) {
  constexpr std::uint32_t bytes = 2 * sizeof(std::uint32_t);
  const Address workspace = memory.allocate_variable(ptx::Space::global, bytes);
  std::memcpy(memory.find(workspace, bytes).host, &bytes, sizeof bytes);
  return workspace;
}

/// Tells the check of streams what a kernel has accessed, in runs of one instruction's accesses.
void record_accesses(StreamCheck& check, const Context& context, const Kernel& kernel,
                     const LaunchSanitizer& sanitizer) {
  bool wrote_for_host = false;
  const std::string name = kernel.name();
  std::map<std::uint32_t, std::string> places;
  RangeAccess run{};
  std::uint32_t instruction = 0;
  const auto end_run = [&] {
    if (run.begin == run.end) return;
    std::string& place = places[instruction];
    if (place.empty())
      place = support::format("{}, {},", name, kernel.module->describe(instruction));
    check.record(run, place);
    if (run.writes && !context.fault)
      wrote_for_host |= check.guard_result(context.memory, run, name);
  };
  for (const auto& [number, page] : sanitizer.pages()) {
    const Address start = number * ShadowPage::bytes;
    page.shadow.for_each_access([&](std::size_t offset, std::size_t bytes, const Epoch& last) {
      if (start + offset != run.end || last.instruction != instruction ||
          last.writes != run.writes) {
        end_run();
        run = {start + offset, 0, last.writes, last.strong};
        instruction = last.instruction;
      }
      run.end = start + offset + bytes;
    });
  }
  end_run();
  if (wrote_for_host && kernel.may_signal_host) check.signal_host();
}

void enqueue_launch(CUfunction function, const LaunchShape& shape, CUstream stream,
                    void** arguments, void** extra) {
  const LockedContext context;
  enqueue(*context, stream, KernelLaunch(*context, function, shape, arguments, extra));
}

/// The packed arguments that `extra` points to.
std::span<const std::byte> packed_arguments(void** extra) {
  const void* buffer = nullptr;
  const std::size_t* size = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = extra[1];
    } else {
      require_valid(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE, "`extra` has an unknown key");
      size = static_cast<const std::size_t*>(extra[1]);
    }
  }
  if (buffer == nullptr || size == nullptr) return {};
  return {static_cast<const std::byte*>(buffer), *size};
}

LaunchShape resized(LaunchShape shape, const CUDA_KERNEL_NODE_PARAMS& node) {
  shape.grid = {node.gridDimX, node.gridDimY, node.gridDimZ};
  shape.block = {node.blockDimX, node.blockDimY, node.blockDimZ};
  shape.dynamic_shared_bytes = node.sharedMemBytes;
  return shape;
}

}  // namespace

LaunchShape shape_of(const CUlaunchConfig& config) {
  require_valid(config.numAttrs == 0 || config.attrs != nullptr, "the attributes are null");
  LaunchShape shape{{config.gridDimX, config.gridDimY, config.gridDimZ},
                    {config.blockDimX, config.blockDimY, config.blockDimZ},
                    config.sharedMemBytes};
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const CUlaunchAttributeValue& value = attribute.value;
    switch (attribute.id) {
      case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
        shape.has_explicit_cluster = true;
        break;
      case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        shape.cooperative = value.cooperative != 0;
        break;
      case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
        shape.programmatic = value.programmaticStreamSerializationAllowed != 0;
        break;
      case CU_LAUNCH_ATTRIBUTE_IGNORE:  // The rest are hints about speed.
      case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
      case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      case CU_LAUNCH_ATTRIBUTE_PRIORITY:
      case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
      case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
        break;
      default:
        throw Failure(
            CUDA_ERROR_NOT_SUPPORTED,
            support::format("the emulator does not take launch attribute {}", int{attribute.id}));
    }
  }
  return shape;
}

KernelLaunch::KernelLaunch(Context& context, CUfunction function, const LaunchShape& shape,
                           void** arguments, void** extra)
    : function_(function) {
  const Kernel& kernel = *context.functions.at(function);
  kernel.require_supported();
  shape_ = with_required_cluster(shape, kernel);
  validate_shape(context.device, kernel, shape_);
  parameters_.resize(kernel.routine->parameter_bytes);
  const auto& layout = kernel.routine->convention.arguments;
  if (extra != nullptr) {
    require_valid(arguments == nullptr, "the arguments are given twice, once in `extra`");
    const auto packed = packed_arguments(extra);
    const std::size_t needed = layout.empty() ? 0 : layout.back().offset + layout.back().size;
    if (packed.size() < needed)
      refuse_launch("the arguments have {} bytes, but the kernel takes {}", packed.size(), needed);
    std::copy_n(packed.begin(), needed, parameters_.begin());
    return;
  }
  for (const ValueLocation& parameter : layout) {
    require_valid(arguments != nullptr && *arguments != nullptr, "an argument is missing");
    std::copy_n(static_cast<const std::byte*>(*arguments++), parameter.size,
                parameters_.data() + parameter.offset);
  }
}

KernelLaunch::KernelLaunch(Context& context, const CUDA_KERNEL_NODE_PARAMS& node,
                           LaunchShape attributes)
    : KernelLaunch(context, node.func, resized(attributes, node), node.kernelParams, node.extra) {}

CUDA_KERNEL_NODE_PARAMS KernelLaunch::node_parameters(Context& context) {
  arguments_.clear();
  for (const auto& parameter : context.functions.at(function_)->routine->convention.arguments)
    arguments_.push_back(parameters_.data() + parameter.offset);
  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = function_;
  std::tie(node.gridDimX, node.gridDimY, node.gridDimZ) = std::tuple_cat(shape_.grid);
  std::tie(node.blockDimX, node.blockDimY, node.blockDimZ) = std::tuple_cat(shape_.block);
  node.sharedMemBytes = static_cast<unsigned>(shape_.dynamic_shared_bytes);
  node.kernelParams = arguments_.data();
  return node;
}

void KernelLaunch::operator()(Context& context) {
  const Kernel& kernel = *context.functions.at(function_);  // A graph may outlive the module.
  const Address workspace = shape_.cooperative ? allocate_grid_workspace(context.memory) : 0;
  std::optional<LaunchSanitizer> sanitizer;
  if (context.device.sanitize) sanitizer.emplace();
  try {
    run_grid({shape_, context.device, kernel, context.memory, parameters_, ++context.launches,
              workspace, sanitizer ? &*sanitizer : nullptr});
  } catch (const Failure& fault) {
    context.set_fault(fault);
  }
  context.check_streams([&](StreamCheck& check) {
    if (shape_.programmatic && !sanitizer->waited_for_dependencies())
      check.overlap_previous_kernel();
    record_accesses(check, context, kernel, *sanitizer);
    check.note_kernel();
  });
  if (workspace != 0) context.memory.free(workspace, AllocationKind::variable);
  if (kernel.prints) static_cast<void>(std::fflush(stdout));
}

void api::launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                 CUstream stream, void** arguments, void** extra) {
  enqueue_launch(function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes},
                 stream, arguments, extra);
}

void api::launch_with(const CUlaunchConfig* config, CUfunction function, void** arguments,
                      void** extra) {
  const LaunchShape shape = shape_of(deref(config));
  enqueue_launch(function, shape, config->hStream, arguments, extra);
}

void api::blocks_per_sm(int* count, CUfunction function, int threads, std::size_t shared_bytes) {
  const LockedContext context;
  deref(count) = static_cast<int>(occupancy(context->device, *context->functions.at(function),
                                            std::max(threads, 0), shared_bytes));
}

/// A cluster always runs, even if it has more blocks than the few SMs that the device reports hold.
void api::max_active_clusters(int* count, CUfunction function, const CUlaunchConfig* config) {
  const LockedContext context;
  const Kernel& kernel = *context->functions.at(function);
  const LaunchShape shape = with_required_cluster(shape_of(deref(config)), kernel);
  validate_cluster(context->device, kernel, shape);
  const std::size_t blocks =
      context->device.sm_count *
      occupancy(context->device, kernel, volume(shape.block), shape.dynamic_shared_bytes);
  deref(count) = blocks == 0 ? 0 : std::max(static_cast<int>(blocks / volume(shape.cluster)), 1);
}

}  // namespace ptxrt::emulator

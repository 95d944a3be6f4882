#include "launch/function_state.hpp"
#include "launch/shape_check.hpp"
#include "launch/submission.hpp"
#include "ptxrt/names.hpp"

namespace ptxrt {
namespace {

using driver::Table;

std::size_t attribute(const detail::ContextState& context, CUfunction function,
                      CUfunction_attribute which) {
  int value = 0;
  context.call(&Table::function_attribute, &value, which, function);
  return static_cast<std::size_t>(value);
}

template <class T>
unsigned narrow(T value) {
  return static_cast<unsigned>(value);
}

bool has_attributes(const LaunchConfig& config) {
  return config.cooperative || config.programmatic || config.cluster != Dim3{};
}

/// A LaunchConfig as cuLaunchKernelEx takes it.
class NativeConfig {
 public:
  NativeConfig(const LaunchConfig& config, CUstream stream)
      : native_{narrow(config.grid.x),
                narrow(config.grid.y),
                narrow(config.grid.z),
                narrow(config.block.x),
                narrow(config.block.y),
                narrow(config.block.z),
                narrow(config.shared_bytes),
                stream,
                nullptr,
                0} {
    if (const Dim3& cluster = config.cluster; cluster != Dim3{}) {
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {narrow(cluster.x), narrow(cluster.y),
                                                               narrow(cluster.z)};
    }
    if (config.cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
    if (config.programmatic) {
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
          .programmaticStreamSerializationAllowed = 1;
    }
  }

  const CUlaunchConfig* get() {
    native_.attrs = attributes_.data();
    return &native_;
  }

 private:
  CUlaunchAttributeValue& add(CUlaunchAttributeID id) {
    CUlaunchAttribute& added = attributes_.at(native_.numAttrs++);
    added.id = id;
    return added.value;
  }

  CUlaunchConfig native_;
  std::array<CUlaunchAttribute, 3> attributes_{};
};

[[gnu::always_inline]] inline CUresult launch_kernel(const detail::FunctionState& kernel,
                                                     const LaunchConfig& config, CUstream stream,
                                                     void* const* slots) {
  return kernel.context.try_launch(
      stream, &Table::launch, kernel.handle, narrow(config.grid.x), narrow(config.grid.y),
      narrow(config.grid.z), narrow(config.block.x), narrow(config.block.y), narrow(config.block.z),
      narrow(config.shared_bytes), stream, const_cast<void**>(slots), nullptr);
}

[[noreturn, gnu::noinline]] void fail_launch(const detail::FunctionState& kernel, CUresult result) {
  kernel.context.fail(result, "launching " + to_string(kernel.signature));
}

/// Handles every launch that the fast path does not: one that is invalid, needs more shared memory
/// opted into, has launch attributes, or is being captured or profiled.
[[gnu::noinline]] void launch_slow_path(const Function& function, const Stream& stream,
                                        LaunchConfig config,
                                        std::span<const detail::Argument> arguments,
                                        void* const* slots) {
  config.stream = stream;
  detail::FunctionState& kernel = *detail::Access::state(function);
  detail::ContextState& context = kernel.context;
  if (!kernel.arguments.accepts(arguments, context)) {
    kernel.arguments.refuse(arguments, context, kernel.signature);
  }
  kernel.prepare_launch(config);

  const detail::Submission work(context, config.stream,
                                {detail::Work::launch, *kernel.name, 0, &config});
  const CUresult result =
      has_attributes(config)
          ? context.try_call(&Table::launch_with, NativeConfig(config, work.stream()).get(),
                             kernel.handle, const_cast<void**>(slots), nullptr)
          : launch_kernel(kernel, config, work.stream(), slots);
  if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) function.check(config);
  if (result != CUDA_SUCCESS) fail_launch(kernel, result);
  if (work.is_captured()) return work.retain(function, config, arguments);
  context.faults().note_launch(kernel.name);
}

}  // namespace

detail::FunctionState::FunctionState(ContextState& owner, CUfunction function, Signature declared,
                                     KernelResources logged)
    : context(owner),
      handle(function),
      name(owner.faults().intern(std::string(qualified_name(declared.demangled)))),
      arguments(declared),
      max_threads(attribute(owner, function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
      dynamic_shared_limit(
          attribute(owner, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)),
      max_grid(owner.properties().limits.grid),
      max_block(owner.properties().limits.block),
      has_required_block(declared.required_block.has_value()),
      signature(std::move(declared)),
      resources(std::move(logged)) {
  resources.name = signature.name;
  resources.shared_bytes = attribute(owner, function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (!owner.capabilities().runs_machine_code) return;
  resources.registers = attribute(owner, function, CU_FUNC_ATTRIBUTE_NUM_REGS);
  resources.stack_bytes = attribute(owner, function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  if (resources.stack_bytes == 0) resources.spill_bytes = resources.spill_load_bytes = 0;
}

void detail::FunctionState::prepare_launch(const LaunchConfig& config) {
  if (!shape_fits(config, *this)) refuse_shape(config, *this);
  if (config.shared_bytes > dynamic_shared_limit.load(std::memory_order_acquire)) {
    reserve_shared(config.shared_bytes);
  }
  if (!has_attributes(config)) return;
  check_attributes(config, *this);
  if (volume(config.cluster) > portable_cluster_blocks && !allows_large_clusters) {
    context.call(&Table::set_function_attribute, handle,
                 CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    allows_large_clusters = true;
  }
}

void detail::FunctionState::reserve_shared(std::size_t bytes) {
  const std::lock_guard lock(raising_limit);
  if (bytes <= dynamic_shared_limit) return;
  check_shared(bytes, *this);
  context.call(&Table::set_function_attribute, handle,
               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes));
  dynamic_shared_limit.store(bytes, std::memory_order_release);
}

void Function::launch_described(const Stream& stream, const LaunchConfig& config,
                                std::span<const detail::Argument> arguments,
                                void* const* slots) const {
  const detail::FunctionState& kernel = *state_;
  detail::ContextState& context = kernel.context;
  const bool is_fast_path =
      kernel.arguments.accepts(arguments, context) && detail::shape_fits(config, kernel) &&
      config.shared_bytes <= kernel.dynamic_shared_limit.load(std::memory_order_acquire) &&
      !has_attributes(config) && !context.is_captured_or_profiled();
  if (!is_fast_path) [[unlikely]] {
    return launch_slow_path(*this, stream, config, arguments, slots);
  }
  const CUresult result = launch_kernel(kernel, config, context.resolve(stream), slots);
  if (result != CUDA_SUCCESS) fail_launch(kernel, result);
  context.faults().note_launch(kernel.name);
}

void Function::check(const LaunchConfig& config) const {
  state_->prepare_launch(config);
  if (config.cooperative) detail::check_resident(config, max_resident_blocks(config), *state_);
}

std::size_t Function::max_resident_blocks(const LaunchConfig& config) const {
  const LaunchConfig one{.grid = config.cluster,
                         .block = config.block,
                         .shared_bytes = config.shared_bytes,
                         .cluster = config.cluster};
  state_->prepare_launch(one);
  const detail::ContextState& context = state_->context;
  int count = 0;
  if (one.cluster != Dim3{}) {
    context.call(&Table::max_active_clusters, &count, state_->handle,
                 NativeConfig(one, nullptr).get());
    return count * detail::volume(one.cluster);
  }
  context.call(&Table::blocks_per_sm, &count, state_->handle,
               static_cast<int>(detail::volume(one.block)), one.shared_bytes);
  return count * context.properties().sm_count;
}

void Function::reserve_shared(std::size_t bytes) const { state_->reserve_shared(bytes); }

const Signature& Function::signature() const { return state_->signature; }
const KernelResources& Function::resources() const { return state_->resources; }
std::size_t Function::max_threads_per_block() const { return state_->max_threads; }
CUfunc_st* Function::native() const { return state_->handle; }

}  // namespace ptxrt

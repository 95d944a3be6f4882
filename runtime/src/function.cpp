#include "function_state.hpp"
#include "shape_check.hpp"

namespace ptxrt {
namespace {

using driver::Table;

std::size_t attribute(const detail::ContextState& context, CUfunction function,
                      CUfunction_attribute which) {
  int value = 0;
  context.call(&Table::function_attribute, &value, which, function);
  return static_cast<std::size_t>(value);
}

}  // namespace

detail::FunctionState::FunctionState(ContextState& owner, CUfunction function, Signature declared,
                                     KernelResources logged)
    : context(owner),
      handle(function),
      arguments(declared),
      max_threads(attribute(owner, function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
      dynamic_shared_limit(
          attribute(owner, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)),
      signature(std::move(declared)),
      resources(std::move(logged)) {
  resources.name = signature.name;
  resources.shared_bytes = attribute(owner, function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (owner.properties().emulated) return;
  resources.registers = attribute(owner, function, CU_FUNC_ATTRIBUTE_NUM_REGS);
  resources.stack_bytes = attribute(owner, function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  if (resources.stack_bytes == 0) resources.spill_bytes = resources.spill_load_bytes = 0;
}

void Function::launch_described(const LaunchConfig& config,
                                std::span<const detail::Argument> arguments,
                                void* const* slots) const {
  const detail::FunctionState& kernel = *state_;
  const detail::ContextState& context = kernel.context;
  if (!kernel.arguments.accepts(arguments, context)) {
    kernel.arguments.refuse(arguments, context, kernel.signature);
  }
  if (!detail::shape_fits(config, kernel)) detail::refuse_shape(config, kernel);
  if (config.shared_bytes > kernel.dynamic_shared_limit.load(std::memory_order_acquire)) {
    reserve_shared(config.shared_bytes);
  }

  const auto narrow = [](auto value) { return static_cast<unsigned>(value); };
  const CUresult result = context.try_launch(
      &Table::launch, kernel.handle, narrow(config.grid.x), narrow(config.grid.y),
      narrow(config.grid.z), narrow(config.block.x), narrow(config.block.y), narrow(config.block.z),
      narrow(config.shared_bytes), context.resolve(config.stream), const_cast<void**>(slots),
      nullptr);
  if (result != CUDA_SUCCESS) context.fail(result, "launching " + to_string(kernel.signature));
}

void Function::reserve_shared(std::size_t bytes) const {
  detail::FunctionState& kernel = *state_;
  const std::lock_guard lock(kernel.raising_limit);
  if (bytes <= kernel.dynamic_shared_limit) return;
  detail::check_shared(bytes, kernel);
  kernel.context.call(&Table::set_function_attribute, kernel.handle,
                      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes));
  kernel.dynamic_shared_limit.store(bytes, std::memory_order_release);
}

const Signature& Function::signature() const { return state_->signature; }
const KernelResources& Function::resources() const { return state_->resources; }
std::size_t Function::max_threads_per_block() const { return state_->max_threads; }
CUfunc_st* Function::native() const { return state_->handle; }

}  // namespace ptxrt

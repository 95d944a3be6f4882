// Loading modules, and what can be asked about their functions and variables.
#include "api/modules.hpp"

namespace ptxrt::emulator {
namespace {

std::size_t attribute_of(const Kernel& kernel, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return kernel.max_threads;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return kernel.static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return kernel.dynamic_shared_limit;
    default:
      require_valid(attribute < CU_FUNC_ATTRIBUTE_MAX, "there is no such attribute");
      throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator has no machine code");
  }
}

}  // namespace

CUmodule load_module(const JitOptions& options, const std::function<driver::PtxInputs()>& image) {
  const LockedContext context;
  CUmodule handle = nullptr;
  options.report_on([&] {
    const auto* inputs = options.pointer<const driver::PtxInputs>(driver::jit_ptx_inputs);
    handle =
        context->modules.add(inputs != nullptr ? *inputs : image(), context->device,
                             options.number(driver::jit_max_threads_per_block), context->memory);
  });
  for (auto& [name, kernel] : context->modules.at(handle).kernels())
    kernel.handle = context->functions.add(&kernel);
  return handle;
}

void api::module_load(CUmodule* module, const void* image, unsigned option_count,
                      CUjit_option* keys, void** values) {
  CUmodule& loaded = deref(module);
  const char* text = &deref(static_cast<const char*>(image));
  loaded = load_module({option_count, keys, values}, [=] {
    return driver::PtxInputs{{{"", text}}};
  });
}

void api::module_unload(CUmodule module) {
  const LockedContext context(AfterFault::works);
  context->check_streams(&StreamCheck::host_waits_for_all);  // As cuModuleUnload does.
  for (const auto& [name, kernel] : context->modules.at(module).kernels())
    context->functions.remove(kernel.handle);
  context->modules.remove(module);
}

void api::module_function(CUfunction* function, CUmodule module, const char* symbol) {
  const LockedContext context;
  deref(function) = context->modules.at(module).kernel(&deref(symbol)).handle;
}

void api::module_global(CUdeviceptr* address, std::size_t* bytes, CUmodule module,
                        const char* symbol) {
  const LockedContext context;
  const Segment* variable = context->modules.at(module).variable(&deref(symbol));
  if (variable == nullptr) throw Failure(CUDA_ERROR_NOT_FOUND, "");
  if (address != nullptr) *address = variable->base;
  if (bytes != nullptr) *bytes = variable->size;
}

void api::module_function_count(unsigned* count, CUmodule module) {
  const LockedContext context;
  deref(count) = static_cast<unsigned>(context->modules.at(module).kernels().size());
}

void api::module_functions(CUfunction* functions, unsigned capacity, CUmodule module) {
  const LockedContext context;
  const std::span room(&deref(functions), capacity);
  auto next = room.begin();
  for (const auto& [name, kernel] : context->modules.at(module).kernels()) {
    if (next != room.end()) *next++ = kernel.handle;
  }
}

void api::function_name(const char** name, CUfunction function) {
  const LockedContext context;
  deref(name) = context->functions.at(function)->routine->name.c_str();
}

void api::function_parameter(CUfunction function, std::size_t index, std::size_t* offset,
                             std::size_t* bytes) {
  const LockedContext context;
  const auto& parameters = context->functions.at(function)->routine->convention.arguments;
  require_valid(index < parameters.size(), "the kernel has no such parameter");
  deref(offset) = parameters[index].offset;
  if (bytes != nullptr) *bytes = parameters[index].size;
}

void api::function_attribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  const LockedContext context;
  deref(value) = static_cast<int>(attribute_of(*context->functions.at(function), attribute));
}

void api::set_function_attribute(CUfunction function, CUfunction_attribute attribute, int value) {
  const LockedContext context;
  Kernel& kernel = *context->functions.at(function);
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      require_valid(value >= 0 && kernel.static_shared_bytes + value <=
                                      context->device.limits.shared_bytes_opt_in,
                    "a block cannot have that much shared memory");
      kernel.dynamic_shared_limit = value;
      break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:  // A hint, and there is no L1 cache.
      require_valid(value >= -1 && value <= 100, "the carveout is a percentage, or -1");
      kernel.carveout = value;
      break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      kernel.allows_large_clusters = value != 0;
      break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      require_valid(value > 0, "a cluster's extent must be positive");
      if (!kernel.required_cluster) kernel.required_cluster = {1, 1, 1};
      kernel.required_cluster->at(attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) = value;
      break;
    default:
      require_valid(attribute == CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                    "the attribute cannot be set");
  }
}

}  // namespace ptxrt::emulator

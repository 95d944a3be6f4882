// Loading modules, and what can be asked about their functions and variables.
#include <algorithm>
#include <cstring>
#include <utility>

#include "api/context.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::emulator {
namespace {

/// The option arrays of cuModuleLoadDataEx. A number travels in the place of a pointer, and the
/// driver writes its results over the same places.
class JitOptions {
 public:
  /// The keys are read as integers, since an older cuda.h's enum cannot hold the newer ones.
  JitOptions(unsigned count, const CUjit_option* keys, void** values) : values_(values) {
    require_valid(count == 0 || (keys != nullptr && values != nullptr), "the options are null");
    keys_ = {reinterpret_cast<const unsigned*>(keys), count};
    constexpr unsigned known =
        std::max<int>(CU_JIT_NUM_OPTIONS, driver::jit_max_threads_per_block + 1);
    for (const unsigned key : keys_)
      require_valid(key < known || key == driver::jit_ptx_inputs, "there is no such JIT option");
  }

  /// Null if the option was not given.
  template <class T>
  [[nodiscard]] T* pointer(unsigned key) const {
    void** const value = find(key);
    return value != nullptr ? static_cast<T*>(*value) : nullptr;
  }

  [[nodiscard]] std::optional<unsigned> number(unsigned key) const {
    void** const value = find(key);
    if (value == nullptr) return std::nullopt;
    return static_cast<unsigned>(std::bit_cast<std::uintptr_t>(*value));
  }

  /// Does nothing unless the caller asked for this result.
  template <class T>
  void set(unsigned key, T result) const {
    if (void** const value = find(key)) std::memcpy(value, &result, sizeof result);
  }

  void write_error_log(std::string_view text) const {
    set(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        copy_text(text, pointer<char>(CU_JIT_ERROR_LOG_BUFFER),
                  number(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES).value_or(0)));
  }

 private:
  [[nodiscard]] void** find(unsigned key) const {
    const auto found = std::ranges::find(keys_, key);
    return found == keys_.end() ? nullptr : values_ + (found - keys_.begin());
  }

  std::span<const unsigned> keys_;
  void** values_;
};

CUmodule add_module(Context& context, const char* image, const JitOptions& options) {
  const driver::PtxInputs image_alone{{{"", image}}};
  const auto* inputs = options.pointer<const driver::PtxInputs>(driver::jit_ptx_inputs);
  CUmodule handle =
      context.modules.add(inputs != nullptr ? *inputs : image_alone, context.device,
                          options.number(driver::jit_max_threads_per_block), context.memory);
  for (auto& [name, kernel] : context.modules.at(handle).kernels())
    kernel.handle = context.functions.add(&kernel);
  return handle;
}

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

void api::module_load(CUmodule* module, const void* image, unsigned option_count,
                      CUjit_option* keys, void** values) {
  const LockedContext context;
  const support::Stopwatch stopwatch;
  CUmodule& loaded = deref(module);
  require_valid(image != nullptr, "the image is null");
  const JitOptions options(option_count, keys, values);
  try {
    loaded = add_module(*context, static_cast<const char*>(image), options);
  } catch (const Failure& failure) {
    options.write_error_log(failure.what());
    throw;
  }
  options.set(CU_JIT_WALL_TIME, static_cast<float>(stopwatch.elapsed_ms()));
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

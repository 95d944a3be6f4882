// The Driver API, served by a Machine. Handles are pointers to the emulator's own objects.
#include <algorithm>
#include <cstring>

#include "calls.hpp"
#include "driver/limits.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::emulator {
namespace {

void copy_text(std::string_view text, char* buffer, std::size_t capacity) {
  if (buffer != nullptr && capacity != 0) buffer[text.copy(buffer, capacity - 1)] = '\0';
}

int attribute_of(const Model& model, CUdevice_attribute wanted) {
  std::size_t value = 0;
  if (wanted == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) value = model.arch.number / 10;
  if (wanted == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) value = model.arch.number % 10;
  if (wanted == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) value = 1;
  if (wanted == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) value = 1;
  driver::for_each_limit(model.limits, [&](CUdevice_attribute attribute, std::size_t limit) {
    if (attribute == wanted) value = limit;
  });
  return static_cast<int>(value);
}

void serve_devices(driver::Table& table) {
  table.init.function = [](unsigned) { return CUDA_SUCCESS; };
  table.get_version.function = [](int* version) {
    return guarded([&] { *version = CUDA_VERSION; });
  };
  table.dump_logs.function = [](unsigned*, char* buffer, std::size_t* size, unsigned) {
    return guarded([&] { *size = failure_log().copy(buffer, *size); });
  };
  table.device_name.function = [](char* name, int capacity, CUdevice) {
    return guarded([&] { copy_text("emulator", name, capacity); });
  };
  table.device_memory.function = [](std::size_t* bytes, CUdevice) {
    return guarded([&] { *bytes = GlobalMemory::capacity(); });
  };
  table.device_attribute.function = [](int* value, CUdevice_attribute wanted, CUdevice device) {
    return guarded([&] { *value = attribute_of(machine_of(device).model, wanted); });
  };
}

void serve_contexts(driver::Table& table) {
  table.retain_primary.function = [](CUcontext* context, CUdevice device) {
    return guarded([&] {
      Machine& machine = machine_of(device);
      const std::lock_guard lock(machine.mutex);
      ++machine.references;
      *context = reinterpret_cast<CUcontext>(&machine);
    });
  };
  table.release_primary.function = [](CUdevice device) {
    return guarded([&] {
      Machine& machine = machine_of(device);
      const std::lock_guard lock(machine.mutex);
      if (--machine.references != 0) return;
      machine.fault.reset();
      machine.memory.empty_heap();
    });
  };
  table.get_current.function = [](CUcontext* context) {
    return guarded([&] { *context = reinterpret_cast<CUcontext>(current()); });
  };
  table.push_current.function = [](CUcontext context) {
    return guarded([&] { push_current(reinterpret_cast<Machine*>(context)); });
  };
  table.pop_current.function = [](CUcontext* context) {
    return guarded([&] { *context = reinterpret_cast<CUcontext>(pop_current()); });
  };
  table.synchronize.function = report_fault;
  // The emulator has no call that a capture forbids, so a thread's mode makes no difference.
  table.exchange_capture_mode.function = [](CUstreamCaptureMode*) { return CUDA_SUCCESS; };
}

CUresult load_module(CUmodule* handle, const void* image, unsigned count, CUjit_option* keys,
                     void** values) {
  const auto option = [&](unsigned key) -> void** {
    const auto* first = reinterpret_cast<const unsigned*>(keys);
    const auto* found = std::find(first, first + count, key);
    return found == first + count ? nullptr : values + (found - first);
  };
  const auto number = [&](unsigned key) -> std::optional<unsigned> {
    if (option(key) == nullptr) return std::nullopt;
    return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(*option(key)));
  };
  return in_context([&](Machine& machine) {
    const support::Stopwatch stopwatch;
    const Inputs alone{{{"", static_cast<const char*>(image)}}};
    const Inputs& inputs =
        option(jit_inputs) != nullptr ? *static_cast<const Inputs*>(*option(jit_inputs)) : alone;
    try {
      *handle = reinterpret_cast<CUmodule>(&machine.modules.emplace_back(
          inputs, machine.model, number(driver::jit_max_threads_per_block), machine.memory));
    } catch (const Failure& failure) {
      if (void** log = option(CU_JIT_ERROR_LOG_BUFFER)) {
        copy_text(failure.what(), static_cast<char*>(*log),
                  number(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES).value_or(0));
      }
      throw;
    }
    const auto elapsed_ms = static_cast<float>(stopwatch.elapsed_ms());
    if (void** time = option(CU_JIT_WALL_TIME)) std::memcpy(time, &elapsed_ms, sizeof elapsed_ms);
  });
}

void serve_modules(driver::Table& table) {
  table.module_load.function = load_module;
  table.module_unload.function = [](CUmodule handle) {
    const auto is_it = [&](const Module& module) {
      return &module == reinterpret_cast<Module*>(handle);
    };
    return in_context([&](Machine& machine) { machine.modules.remove_if(is_it); },
                      AfterFault::works);
  };
  table.module_function.function = [](CUfunction* function, CUmodule handle, const char* symbol) {
    return in_context([&](Machine&) {
      *function = reinterpret_cast<CUfunction>(&reinterpret_cast<Module*>(handle)->kernel(symbol));
    });
  };
  table.module_global.function = [](CUdeviceptr* address, std::size_t* size, CUmodule handle,
                                    const char* symbol) {
    return in_context([&](Machine&) {
      const Segment* variable = reinterpret_cast<Module*>(handle)->variable(symbol);
      if (variable == nullptr) throw Failure(CUDA_ERROR_NOT_FOUND, "");
      *address = variable->base;
      *size = variable->size;
    });
  };
}

void serve_functions(driver::Table& table) {
  table.blocks_per_sm.function = [](int* count, CUfunction, int, std::size_t) {
    return guarded([&] { *count = 1; });
  };
  table.function_attribute.function = [](int* value, CUfunction_attribute wanted,
                                         CUfunction function) {
    return in_context([&](Machine&) {
      const Kernel& kernel = *reinterpret_cast<Kernel*>(function);
      std::optional<std::size_t> figure;
      if (wanted == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) figure = kernel.max_threads;
      if (wanted == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) figure = kernel.static_shared_bytes;
      if (wanted == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        figure = kernel.dynamic_shared_limit;
      if (!figure) throw Failure(CUDA_ERROR_NOT_SUPPORTED, "the emulator has no machine code");
      *value = static_cast<int>(*figure);
    });
  };
  table.set_function_attribute.function = [](CUfunction function, CUfunction_attribute which,
                                             int value) {
    return in_context([&](Machine&) {
      if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
        throw Failure(CUDA_ERROR_NOT_SUPPORTED, "");
      }
      reinterpret_cast<Kernel*>(function)->dynamic_shared_limit = value;
    });
  };
}

}  // namespace

const driver::Table& table() {
  return support::singleton([] {
    driver::Table table;
    serve_devices(table);
    serve_contexts(table);
    serve_modules(table);
    serve_functions(table);
    serve_memory(table);
    serve_streams(table);
    serve_graphs(table);
    return table;
  });
}

}  // namespace ptxrt::emulator

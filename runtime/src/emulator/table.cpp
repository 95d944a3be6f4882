// The Driver API, served by a Machine. Handles are pointers to the emulator's own objects.
#include <algorithm>
#include <cstring>

#include "emulator/machine.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::emulator {
namespace {

template <class Body>
CUresult guarded(Body body) noexcept {
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return log_failure(failure);
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

/// Releasing goes ahead after a fault, where a GPU would wait for the end of the process.
enum class AfterFault { fails, works };

/// Runs `body` on the current machine, under its lock.
template <class Body>
CUresult in_context(Body body, AfterFault after_fault = AfterFault::fails) noexcept {
  return guarded([&] {
    Machine* machine = current();
    if (machine == nullptr) throw Failure(CUDA_ERROR_INVALID_CONTEXT, "");
    const std::lock_guard lock(machine->mutex);
    if (machine->fault && after_fault == AfterFault::fails) throw Failure(*machine->fault);
    body(*machine);
  });
}

/// All work is done by the time it is queued, so waiting only reports a fault.
template <class... Ignored>
CUresult report_fault(Ignored... /*handles*/) {
  return in_context([](Machine&) {});
}

void copy_text(std::string_view text, char* buffer, std::size_t capacity) {
  if (buffer != nullptr && capacity != 0) buffer[text.copy(buffer, capacity - 1)] = '\0';
}

int attribute_of(const Model& model, CUdevice_attribute wanted) {
  std::size_t value = 0;
  if (wanted == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) value = model.arch.number / 10;
  if (wanted == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) value = model.arch.number % 10;
  if (wanted == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) value = 1;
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
      if (--machine.references == 0) machine.fault.reset();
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
    try {
      *handle = reinterpret_cast<CUmodule>(
          &machine.modules.emplace_back(static_cast<const char*>(image), machine.model,
                                        number(driver::jit_max_threads_per_block), machine.memory));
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
      auto& kernels = reinterpret_cast<Module*>(handle)->kernels();
      const auto found = kernels.find(symbol);
      if (found == kernels.end()) throw Failure(CUDA_ERROR_NOT_FOUND, "");
      if (!found->second.refusal.empty())
        throw Failure(CUDA_ERROR_NOT_SUPPORTED, found->second.refusal);
      *function = reinterpret_cast<CUfunction>(&found->second);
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

CUresult launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                CUstream /*stream*/, void** arguments, void** /*extra*/) {
  return in_context([&](Machine& machine) {
    const Kernel& kernel = *reinterpret_cast<Kernel*>(function);
    if (shared_bytes > kernel.dynamic_shared_limit) {
      throw Failure(CUDA_ERROR_INVALID_VALUE, "more shared memory than the kernel has opted into");
    }
    std::vector<std::byte> parameters(kernel.program.parameter_bytes);
    for (const auto& [offset, size] : kernel.program.parameters) {
      std::copy_n(static_cast<const std::byte*>(*arguments++), size, parameters.data() + offset);
    }
    try {
      run_grid({kernel.program,
                kernel.symbol,
                machine.memory,
                {grid_x, grid_y, grid_z},
                {block_x, block_y, block_z},
                shared_bytes,
                parameters});
    } catch (const Failure& fault) {
      machine.fault = fault;  // The launch itself succeeds, as an asynchronous one would.
    }
  });
}

void serve_functions(driver::Table& table) {
  table.launch.function = launch;
  table.function_attribute.function = [](int* value, CUfunction_attribute wanted,
                                         CUfunction function) {
    return in_context([&](Machine&) {
      const Kernel& kernel = *reinterpret_cast<Kernel*>(function);
      std::optional<std::size_t> figure;
      if (wanted == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) figure = kernel.max_threads;
      if (wanted == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
        figure = kernel.program.static_shared_bytes;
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

/// A copy that strays is an invalid call; unlike a kernel, it does not spoil the context.
std::byte* host_side(const Machine& machine, CUdeviceptr address, std::size_t bytes) {
  try {
    return machine.memory.find(address, bytes).at(address);
  } catch (const Failure& failure) {
    throw Failure(CUDA_ERROR_INVALID_VALUE, failure.what());
  }
}

template <class T>
CUresult set_memory(CUdeviceptr to, T value, std::size_t count, CUstream /*stream*/) {
  return in_context([&](Machine& machine) {
    std::fill_n(reinterpret_cast<T*>(host_side(machine, to, count * sizeof(T))), count, value);
  });
}

CUresult free_memory(CUdeviceptr address) {
  return in_context([&](Machine& machine) { machine.memory.free(address); }, AfterFault::works);
}

void serve_memory(driver::Table& table) {
  table.memory_info.function = [](std::size_t* free, std::size_t* total) {
    return in_context([&](Machine& machine) {
      *total = GlobalMemory::capacity();
      *free = *total - machine.memory.used();
    });
  };
  table.allocate.function = [](CUdeviceptr* address, std::size_t bytes) {
    return in_context([&](Machine& machine) { *address = machine.memory.allocate(bytes); });
  };
  table.allocate_pinned.function = [](void** host, std::size_t bytes, unsigned) {
    return in_context([&](Machine& machine) {
      *host = host_side(machine, machine.memory.allocate_pinned(bytes), bytes);
    });
  };
  table.free.function = free_memory;
  table.free_pinned.function = [](void* host) {
    return free_memory(reinterpret_cast<CUdeviceptr>(host));
  };
  table.upload.function = [](CUdeviceptr to, const void* from, std::size_t bytes, CUstream) {
    return in_context(
        [&](Machine& machine) { std::memmove(host_side(machine, to, bytes), from, bytes); });
  };
  table.download.function = [](void* to, CUdeviceptr from, std::size_t bytes, CUstream) {
    return in_context(
        [&](Machine& machine) { std::memmove(to, host_side(machine, from, bytes), bytes); });
  };
  table.copy.function = [](CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream) {
    return in_context([&](Machine& machine) {
      std::memmove(host_side(machine, to, bytes), host_side(machine, from, bytes), bytes);
    });
  };
  table.set_bytes.function = set_memory<unsigned char>;
  table.set_words.function = set_memory<unsigned>;
}

struct Stream {};

struct Event {
  bool timing;
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

template <class Object, class Handle>
CUresult destroy(Handle handle) {
  return guarded([&] { delete reinterpret_cast<Object*>(handle); });
}

void serve_streams(driver::Table& table) {
  table.stream_create.function = [](CUstream* stream, unsigned) {
    return in_context([&](Machine&) { *stream = reinterpret_cast<CUstream>(new Stream); });
  };
  table.stream_destroy.function = destroy<Stream>;
  table.stream_synchronize.function = report_fault;
  table.stream_query.function = report_fault;
  table.stream_wait.function = report_fault;

  table.event_create.function = [](CUevent* event, unsigned flags) {
    return in_context([&](Machine&) {
      *event = reinterpret_cast<CUevent>(new Event{(flags & CU_EVENT_DISABLE_TIMING) == 0, {}});
    });
  };
  table.event_destroy.function = destroy<Event>;
  table.event_record.function = [](CUevent event, CUstream) {
    return in_context([&](Machine&) {
      reinterpret_cast<Event*>(event)->recorded = std::chrono::steady_clock::now();
    });
  };
  table.event_synchronize.function = report_fault;
  table.event_query.function = report_fault;
  table.event_elapsed.function = [](float* elapsed_ms, CUevent first, CUevent second) {
    return in_context([&](Machine&) {
      const Event& start = *reinterpret_cast<Event*>(first);
      const Event& stop = *reinterpret_cast<Event*>(second);
      if (!start.timing || !stop.timing || !start.recorded || !stop.recorded) {
        throw Failure(CUDA_ERROR_INVALID_HANDLE, "");
      }
      *elapsed_ms =
          std::chrono::duration<float, std::milli>(*stop.recorded - *start.recorded).count();
    });
  };
}

}  // namespace

const driver::Table& table() {
  static const driver::Table served = [] {
    driver::Table table;
    serve_devices(table);
    serve_contexts(table);
    serve_modules(table);
    serve_functions(table);
    serve_memory(table);
    serve_streams(table);
    return table;
  }();
  return served;
}

}  // namespace ptxrt::emulator

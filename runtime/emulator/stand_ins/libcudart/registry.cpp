// The calls that nvcc writes into a program, as the toolkit's crt/host_runtime.h declares them.
// They run before main(), so they only take notes. A fatbin is read when a kernel or a variable of
// it is first used.
#include "libcudart/registry.hpp"

#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "common/messages.hpp"

namespace ptxrt::cudart {
namespace {

struct ManagedVariable {
  void** host_pointer;  ///< The host reaches the variable through this.
  const char* name;
};

/// The device code of one translation unit, or of one device link.
struct Binary {
  CUlibrary library() {
    if (loaded == nullptr)
      cu::library_load(&loaded, fatbin, nullptr, nullptr, 0, nullptr, nullptr, 0);
    return loaded;
  }

  void bind_managed_variables() {
    for (const auto& [host_pointer, name] : managed) {
      CUdeviceptr address = 0;
      cu::library_managed(&address, nullptr, library(), name);
      *host_pointer = std::bit_cast<void*>(address);
    }
    is_bound = true;
  }

  const void* fatbin;
  CUlibrary loaded = nullptr;
  std::vector<ManagedVariable> managed{};
  bool is_bound = false;
};

struct Symbol {
  Binary* binary;
  const char* name;
  CUkernel kernel = nullptr;  ///< Of a host function, once it has been used.
};

struct Registry {
  std::mutex mutex;
  std::list<Binary> binaries;
  std::map<const void*, Symbol> kernels;
  std::map<const void*, Symbol> variables;
};

/// It is never destroyed, since programs unregister their binaries as they exit.
Registry& the_registry() {
  static auto& registry = *new Registry;
  return registry;
}

/// Runs `work` on the registry, under its lock.
template <class Work>
auto with_registry(Work work) {
  Registry& registry = the_registry();
  const std::lock_guard lock(registry.mutex);
  return work(registry);
}

/// A program names a `__managed__` variable by the address of its memory.
Symbol find_variable(Registry& registry, const void* symbol) {
  if (const auto found = registry.variables.find(symbol); found != registry.variables.end())
    return found->second;
  for (Binary& binary : registry.binaries) {
    for (const auto& [host_pointer, name] : binary.managed) {
      if (symbol == host_pointer || (binary.is_bound && symbol == *host_pointer))
        return {&binary, name};
    }
  }
  throw Failure{cudaErrorInvalidSymbol};
}

}  // namespace

CUkernel kernel_of(const void* host_function) {
  require(host_function != nullptr, cudaErrorInvalidDeviceFunction);
  return with_registry([&](Registry& registry) {
    const auto found = registry.kernels.find(host_function);
    if (found == registry.kernels.end()) return std::bit_cast<CUkernel>(host_function);
    auto& [binary, name, kernel] = found->second;
    if (kernel == nullptr) cu::library_kernel(&kernel, binary->library(), name);
    return kernel;
  });
}

void* host_function_of(CUfunction function) {
  return with_registry([&](Registry& registry) -> void* {
    for (const auto& [host_function, symbol] : registry.kernels) {
      CUfunction own = nullptr;
      if (symbol.kernel != nullptr) unchecked::kernel_function(&own, symbol.kernel);
      if (own == function) return const_cast<void*>(host_function);
    }
    return function;
  });
}

DeviceVariable variable_of(const void* symbol) {
  return with_registry([&](Registry& registry) {
    const Symbol found = find_variable(registry, symbol);
    DeviceVariable variable{};
    cu::library_global(&variable.address, &variable.bytes, found.binary->library(), found.name);
    return variable;
  });
}

void bind_managed_variables_again() {
  with_registry([](Registry& registry) {
    for (Binary& binary : registry.binaries) {
      if (binary.is_bound) binary.bind_managed_variables();
    }
  });
}

// The program's handle of a binary is the Binary's address. Parameters that no version of nvcc has
// used are left out.

PTXRT_VISIBLE void* register_binary(const void* fatbin) asm("__cudaRegisterFatBinary");
void* register_binary(const void* fatbin) {
  return with_registry(
      [&](Registry& registry) { return &registry.binaries.emplace_back(Binary{fatbin}); });
}

PTXRT_VISIBLE void end_binary(void* binary) asm("__cudaRegisterFatBinaryEnd");
void end_binary(void* /*binary*/) {}

/// The library stays loaded: another thread may still run its kernels while the program exits.
PTXRT_VISIBLE void unregister_binary(void* binary) asm("__cudaUnregisterFatBinary");
void unregister_binary(void* binary) {
  with_registry([&](Registry& registry) {
    const auto is_own = [&](const auto& entry) { return entry.second.binary == binary; };
    std::erase_if(registry.kernels, is_own);
    std::erase_if(registry.variables, is_own);
    registry.binaries.remove_if([&](const Binary& any) { return &any == binary; });
  });
}

/// Several translation units may register one host function, such as a template's. The first
/// counts.
PTXRT_VISIBLE void register_kernel(void* binary, const void* host_function, const char* /*same*/,
                                   const char* name) asm("__cudaRegisterFunction");
void register_kernel(void* binary, const void* host_function, const char* /*same*/,
                     const char* name) {
  with_registry([&](Registry& registry) {
    registry.kernels.emplace(host_function, Symbol{static_cast<Binary*>(binary), name});
  });
}

PTXRT_VISIBLE void register_variable(void* binary, const void* host_variable, const char* /*same*/,
                                     const char* name) asm("__cudaRegisterVar");
void register_variable(void* binary, const void* host_variable, const char* /*same*/,
                       const char* name) {
  with_registry([&](Registry& registry) {
    registry.variables.emplace(host_variable, Symbol{static_cast<Binary*>(binary), name});
  });
}

PTXRT_VISIBLE void register_managed(void* binary, void** host_pointer, const char* /*same*/,
                                    const char* name) asm("__cudaRegisterManagedVar");
void register_managed(void* binary, void** host_pointer, const char* /*same*/, const char* name) {
  with_registry([&](Registry&) {
    static_cast<Binary*>(binary)->managed.push_back({host_pointer, name});
  });
}

/// The host calls it before its first use of a `__managed__` variable, and cannot take an error.
PTXRT_VISIBLE char bind_managed(void* binary) asm("__cudaInitModule");
char bind_managed(void* binary) try {
  ensure_context();
  with_registry([&](Registry&) { static_cast<Binary*>(binary)->bind_managed_variables(); });
  return 1;
} catch (const Failure& failure) {
  stand_in::refuse_program("the program's __managed__ variables cannot be set up: CUDA error " +
                           std::to_string(failure.code));
}

/// The launch looks the kernel up, so the host function serves as its handle.
PTXRT_VISIBLE cudaError_t handle_of(const void** handle,
                                    const void* host_function) asm("__cudaGetKernel");
cudaError_t handle_of(const void** handle, const void* host_function) {
  *handle = host_function;
  return cudaSuccess;
}

}  // namespace ptxrt::cudart

// Libraries and their kernels, which belong to no context. A library becomes a module of each
// context at its first use there.
#include <map>

#include "api/modules.hpp"
#include "libcuda/bodies.hpp"
#include "libcuda/images.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/ptx/outline.hpp"

namespace ptxrt::emulator {
namespace {

struct LoadedModule {
  std::uint64_t context_id;  ///< The module is gone if its context has been reset since.
  CUmodule module;
};

struct Library {
  PtxFiles files;
  std::map<std::string, CUkernel, std::less<>> kernels{};
  std::map<CUcontext, LoadedModule> modules{};
};

struct LibraryKernel {
  CUlibrary library;
  std::string name;
  std::map<CUfunction_attribute, int> attributes{};  ///< Those that the program has set.
};

/// The lock is taken before a context's.
struct Libraries {
  support::Mutex mutex;
  HandleTable<CUlibrary, Library> libraries{"library"};
  std::map<CUkernel, LibraryKernel> kernels{};

  CUlibrary add(PtxFiles files);
  LibraryKernel& at(CUkernel kernel);

  /// Both are of the current context.
  CUmodule module_of(CUlibrary handle);
  CUfunction function_of(const LibraryKernel& kernel);
};

Libraries& all_libraries() {
  return support::singleton([] { return Libraries{}; });
}

/// Runs `work` on the libraries, under their lock.
template <class Work>
auto with_libraries(Work work) {
  if (in_host_function) throw Failure(CUDA_ERROR_NOT_PERMITTED, "");
  Libraries& all = all_libraries();
  const std::lock_guard lock(all.mutex);
  return work(all);
}

std::vector<std::string> kernel_names(const PtxFiles& files) try {
  std::vector<std::string> names;
  for (const std::string& text : files.texts) {
    const ptx::Outline outline = ptx::parse_outline(text, input_name);
    if (!outline.version) throw InputError(input_name, 1, "the file needs a valid .version");
    for (const ptx::Routine& routine : outline.routines) {
      if (routine.is_kernel && routine.body) names.emplace_back(routine.name);
    }
  }
  return names;
} catch (const InputError& error) {
  throw Failure(CUDA_ERROR_INVALID_PTX, error.what());
}

CUlibrary Libraries::add(PtxFiles files) {
  const std::vector<std::string> names = kernel_names(files);
  CUlibrary handle = libraries.add(Library{std::move(files)});
  for (const std::string& name : names) {
    const auto [entry, is_new] = libraries.at(handle).kernels.emplace(name, new_handle<CUkernel>());
    if (is_new) kernels.emplace(entry->second, LibraryKernel{handle, name});
  }
  return handle;
}

LibraryKernel& Libraries::at(CUkernel kernel) {
  const auto found = kernels.find(kernel);
  if (found == kernels.end()) throw Failure(CUDA_ERROR_INVALID_HANDLE, "there is no such kernel");
  return found->second;
}

CUmodule Libraries::module_of(CUlibrary handle) {
  Library& library = libraries.at(handle);
  const auto [context, id] = [] {
    const LockedContext current;
    return std::pair(current->handle, current->id);
  }();
  LoadedModule& loaded = library.modules[context];
  if (loaded.context_id == id) return loaded.module;
  loaded = {id, load_module({0, nullptr, nullptr}, [&] { return library.files.inputs(); })};
  for (const auto& [name, kernel] : library.kernels) {
    for (const auto& [attribute, value] : at(kernel).attributes)
      api::set_function_attribute(function_of(at(kernel)), attribute, value);
  }
  return loaded.module;
}

CUfunction Libraries::function_of(const LibraryKernel& kernel) {
  CUfunction function = nullptr;
  api::module_function(&function, module_of(kernel.library), kernel.name.c_str());
  return function;
}

CUfunction function_of(CUkernel kernel) {
  return with_libraries([&](Libraries& all) { return all.function_of(all.at(kernel)); });
}

void load_library(CUlibrary* library, const JitOptions& options,
                  const std::function<PtxFiles()>& read) {
  CUlibrary& loaded = deref(library);
  options.report_on(
      [&] { loaded = with_libraries([&](Libraries& all) { return all.add(read()); }); });
}

}  // namespace

CUfunction resolve(CUfunction function) {
  return with_libraries([&](Libraries& all) {
    const auto kernel = all.kernels.find(std::bit_cast<CUkernel>(function));
    return kernel != all.kernels.end() ? all.function_of(kernel->second) : function;
  });
}

// The library options only say how long the image lives, and the stand-in copies it.

void api::library_load(CUlibrary* library, const void* image, CUjit_option* keys, void** values,
                       unsigned count, CUlibraryOption* /*library_keys*/, void** /*library_values*/,
                       unsigned /*library_count*/) {
  load_library(library, {count, keys, values}, [&] { return ptx_to_load(image); });
}

void api::library_load_file(CUlibrary* library, const char* path, CUjit_option* keys, void** values,
                            unsigned count, CUlibraryOption* /*library_keys*/,
                            void** /*library_values*/, unsigned /*library_count*/) {
  const std::string bytes = read_image_file(path);
  load_library(library, {count, keys, values}, [&] { return ptx_to_load(bytes, path); });
}

void api::library_unload(CUlibrary handle) {
  with_libraries([&](Libraries& all) {
    const Library& library = all.libraries.at(handle);
    for (const auto& [context, loaded] : library.modules) {
      if (loaded.context_id != context_of(context).id) continue;
      with_context(context, [module = loaded.module] { module_unload(module); });
    }
    for (const auto& [name, kernel] : library.kernels) all.kernels.erase(kernel);
    all.libraries.remove(handle);
  });
}

void api::library_module(CUmodule* module, CUlibrary library) {
  deref(module) = with_libraries([&](Libraries& all) { return all.module_of(library); });
}

void api::library_kernel(CUkernel* kernel, CUlibrary library, const char* name) {
  with_libraries([&](Libraries& all) {
    const auto& kernels = all.libraries.at(library).kernels;
    const auto found = kernels.find(&deref(name));
    if (found == kernels.end()) throw Failure(CUDA_ERROR_NOT_FOUND, "");
    deref(kernel) = found->second;
  });
}

void api::library_kernel_count(unsigned* count, CUlibrary library) {
  deref(count) = static_cast<unsigned>(
      with_libraries([&](Libraries& all) { return all.libraries.at(library).kernels.size(); }));
}

void api::library_kernels(CUkernel* kernels, unsigned capacity, CUlibrary library) {
  with_libraries([&](Libraries& all) {
    auto room = array_argument(kernels, capacity);
    for (const auto& [name, kernel] : all.libraries.at(library).kernels) {
      if (room.empty()) break;
      room.front() = kernel;
      room = room.subspan(1);
    }
  });
}

void api::library_global(CUdeviceptr* address, std::size_t* bytes, CUlibrary library,
                         const char* name) {
  CUmodule module = nullptr;
  library_module(&module, library);
  module_global(address, bytes, module, name);
}

void api::library_managed(CUdeviceptr* address, std::size_t* bytes, CUlibrary library,
                          const char* name) {
  with_any_context(0, [&] {
    CUdeviceptr found = 0;
    library_global(&found, bytes, library, name);
    if (!LockedContext()->memory.holder_of(found)->is_managed())
      throw Failure(CUDA_ERROR_NOT_FOUND, "the variable is not managed");
    if (address != nullptr) *address = found;
  });
}

void api::kernel_function(CUfunction* function, CUkernel kernel) {
  deref(function) = function_of(kernel);
}

void api::kernel_library(CUlibrary* library, CUkernel kernel) {
  deref(library) = with_libraries([&](Libraries& all) { return all.at(kernel).library; });
}

void api::kernel_name(const char** name, CUkernel kernel) {
  deref(name) = with_libraries([&](Libraries& all) { return all.at(kernel).name.c_str(); });
}

void api::kernel_parameter(CUkernel kernel, std::size_t index, std::size_t* offset,
                           std::size_t* bytes) {
  with_any_context(0, [&] { function_parameter(function_of(kernel), index, offset, bytes); });
}

void api::kernel_attribute(int* value, CUfunction_attribute attribute, CUkernel kernel,
                           CUdevice device) {
  with_any_context(device,
                   [&] { libcuda::function_attribute(value, attribute, function_of(kernel)); });
}

void api::set_kernel_attribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                               CUdevice device) {
  with_any_context(device, [&] { set_function_attribute(function_of(kernel), attribute, value); });
  with_libraries([&](Libraries& all) { all.at(kernel).attributes[attribute] = value; });
}

}  // namespace ptxrt::emulator

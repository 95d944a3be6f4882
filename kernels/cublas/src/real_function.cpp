#include "real_function.hpp"

#include <dlfcn.h>
#include <link.h>

#include <vector>

#include "support/logging.hpp"

namespace ptxrt::cublas {
namespace {

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

/// Finds a function in a library that was opened with RTLD_LOCAL, as Python opens its extensions.
/// The library is known by `marker`, a function that no interposer defines, since a wheel may have
/// renamed its file. It is kept open, so that the address stays valid.
void* find_in_local_library(const char* symbol, const char* marker, const char* version) {
  for (const std::string& path : loaded_libraries()) {
    void* const library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    Dl_info owner{};
    void* const marked = dlvsym(library, marker, version);
    if (marked != nullptr && dladdr(marked, &owner) != 0 && path == owner.dli_fname)
      return dlvsym(library, symbol, version);
    dlclose(library);
  }
  return nullptr;
}

}  // namespace

void* RealFunction::find(Release release) const {
  const bool is_lt = std::string_view(symbol_).starts_with("cublasLt");
  const std::string version =
      support::format("libcublas{}.so.{}", is_lt ? "Lt" : "", static_cast<int>(release));
  void* address = dlvsym(RTLD_NEXT, symbol_, version.c_str());
  if (address == nullptr) {
    const char* marker = is_lt ? "cublasLtGetVersion" : "cublasGetVersion_v2";
    address = find_in_local_library(symbol_, marker, version.c_str());
  }
  if (address == nullptr)
    support::log(LogLevel::error, "{} was called, but no loaded {} has it", symbol_, version);
  return address;
}

}  // namespace ptxrt::cublas

#pragma once

#include <dlfcn.h>

#include <string>

namespace ptxrt::support {

/// A library opened at run time. It is never closed: static objects may need it until the very end.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_LAZY)) {
    if (handle_ == nullptr) problem_ = dlerror();
  }

  explicit operator bool() const { return handle_ != nullptr; }

  /// The loader's reason, if the library did not open.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  /// The function with this symbol; null if the library lacks it.
  template <class Function>
  [[nodiscard]] Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(dlsym(handle_, symbol));
  }

  /// The file that `symbol` came from.
  [[nodiscard]] std::string path_of(const char* symbol) const {
    Dl_info info{};
    return dladdr(dlsym(handle_, symbol), &info) != 0 ? info.dli_fname : "";
  }

 private:
  void* handle_;
  std::string problem_;
};

}  // namespace ptxrt::support

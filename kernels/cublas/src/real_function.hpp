// The functions of the cuBLAS that the program itself loaded.
#pragma once

#include <array>
#include <atomic>

#include "abi.hpp"

namespace ptxrt::cublas {

/// A function of libcublas or libcublasLt, which is looked up in each release on first use.
class RealFunction {
 public:
  constexpr explicit RealFunction(const char* symbol) : symbol_(symbol) {}

  /// The arguments must have the function's own types.
  template <class... Arguments>
  Status operator()(Release release, Arguments... arguments) {
    std::atomic<void*>& known = addresses_[release == Release::v12 ? 0 : 1];
    void* address = known.load(std::memory_order_acquire);
    if (address == nullptr) known.store(address = find(release), std::memory_order_release);
    if (address == nullptr) return Status::not_initialized;
    return reinterpret_cast<Status (*)(Arguments...)>(address)(arguments...);
  }

  [[nodiscard]] const char* symbol() const { return symbol_; }

 private:
  /// Logs an error and returns null if no loaded library has the function.
  [[nodiscard]] void* find(Release release) const;

  const char* symbol_;
  std::array<std::atomic<void*>, 2> addresses_{};
};

}  // namespace ptxrt::cublas

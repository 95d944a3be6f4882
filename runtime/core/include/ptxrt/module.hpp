#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "ptxrt/buffer.hpp"
#include "ptxrt/function.hpp"
#include "ptxrt/load.hpp"

namespace ptxrt {

namespace detail {
class ModuleState;
}

/// An image loaded on a device; see Context::load(). Cheap to copy, and usable from any thread. It
/// is unloaded with the last of its copies, functions and variables, after any queued work.
class Module {
 public:
  /// A kernel, by its symbol, by one of CompileOptions::names, or by its C++ name: "scale",
  /// "ns::scale<float>" or "scale(float*, int)". A NameError lists the nearest, or all that match.
  [[nodiscard]] Function function(std::string_view name) const;

  /// A `__device__` or `__constant__` variable, named as for function(), as an array of T.
  template <DeviceValue T>
  [[nodiscard]] View<T> global(std::string_view name) const {
    return View<T>(global_region(name, sizeof(T)));
  }

  /// Every kernel whose name is known.
  [[nodiscard]] const std::vector<Signature>& kernels() const;

  [[nodiscard]] const LoadReport& report() const;
  [[nodiscard]] const Image& image() const;
  [[nodiscard]] CUmod_st* native() const;

 private:
  friend detail::Access;
  explicit Module(std::shared_ptr<detail::ModuleState> state) : state_(std::move(state)) {}

  [[nodiscard]] detail::Region global_region(std::string_view name,
                                             std::size_t element_bytes) const;

  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace ptxrt

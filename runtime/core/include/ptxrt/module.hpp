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

/// An image loaded on a device (a CUmodule); see Context::load(). Cheap to copy, and usable from
/// any thread. It is unloaded, after any queued work, once its copies, Functions and Views are
/// gone.
class Module {
 public:
  /// Finds a kernel by its symbol, by one of CompileOptions::names, or by its C++ name: "scale",
  /// "ns::scale<float>" or "scale(float*, int)". Throws a NameError unless exactly one kernel
  /// matches.
  [[nodiscard]] Function function(std::string_view name) const;

  /// A `__device__` or `__constant__` variable as an array of T. `name` is matched as in
  /// function().
  template <DeviceValue T>
  [[nodiscard]] View<T> global(std::string_view name) const {
    return View<T>(global_region(name, sizeof(T)));
  }

  /// The signatures of the module's kernels.
  [[nodiscard]] const std::vector<Signature>& kernels() const;

  [[nodiscard]] const LoadReport& report() const;
  [[nodiscard]] const Image& image() const;

  /// The CUmodule. Throws an Error of kind usage for a host file with several fatbins, since each
  /// of those is a CUmodule.
  [[nodiscard]] CUmod_st* native() const;

 private:
  friend detail::Access;
  explicit Module(std::shared_ptr<detail::ModuleState> state) : state_(std::move(state)) {}

  [[nodiscard]] detail::Region global_region(std::string_view name,
                                             std::size_t element_bytes) const;

  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace ptxrt

#pragma once

#include "base/casters.hpp"

namespace ptxrt::python {

/// The attribute in which a ptxrt.Error keeps the C++ exception that it was made from.
inline constexpr const char* native_error_attribute = "_native";

/// A Python callable as a std::function's target. Any thread may copy, call and destroy it without
/// the GIL. A ptxrt.Error that passes through it becomes its C++ exception again, so that the tuner
/// can tell a variant that cannot launch from a bug in the callback.
class Callback {
 public:
  Callback(const char* name, nb::handle callable);

  /// Calls `use(callable)` with the GIL.
  template <class Use>
  auto with(const Use& use) const {
    const nb::gil_scoped_acquire locked;
    try {
      return use(*callable_);
    } catch (const nb::python_error& error) {
      rethrow_if_native(error);
      throw;
    }
  }

  /// The callable's result as a T. Throws a TypeError that says what was `wanted`.
  template <class T>
  [[nodiscard]] T result(nb::handle value, std::string_view wanted) const {
    T converted{};
    if (nb::try_cast(value, converted)) return converted;
    throw nb::type_error(
        format("{} returned a {}, but must return {}", name_, type_text(value), wanted).c_str());
  }

 private:
  static void rethrow_if_native(const nb::python_error& error);

  const char* name_;
  std::shared_ptr<nb::handle> callable_;
};

}  // namespace ptxrt::python

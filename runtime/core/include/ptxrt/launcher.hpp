// Support code for the generated launcher headers; see bind.hpp.
#pragma once

#include <concepts>
#include <optional>
#include <string_view>

#include "ptxrt/bundle.hpp"
#include "ptxrt/context.hpp"

namespace ptxrt {

namespace detail {

/// The type that the kernel receives: T itself, or what a Holding wraps.
template <class T>
struct Unwrap {
  using Type = T;
};
template <class T, class Regions>
struct Unwrap<Holding<T, Regions>> {
  using Type = T;
};
template <class T>
using Unwrapped = typename Unwrap<T>::Type;

}  // namespace detail

/// The argument types that a typed launcher accepts for each kind of kernel parameter.
namespace arg {

/// An integer, an enum, a texture or a surface. The launch still checks it against the parameter's
/// range.
template <class T>
concept Integer = std::integral<detail::Unwrapped<T>> || std::is_enum_v<T> ||
                  std::derived_from<T, detail::ObjectHandle>;

/// A Buffer, View or pointer whose address converts to Element*; nullptr; or a DevicePointer.
template <class T, class Element>
concept PointerTo = std::same_as<detail::Unwrapped<T>, DevicePointer> ||
                    (std::is_scalar_v<detail::Unwrapped<T>> &&
                     std::convertible_to<detail::Unwrapped<T>, Element*>) ||
                    (detail::DeviceRange<T> && requires(const T& view) {
                      { view.data() } -> std::convertible_to<Element*>;
                    });

/// An argument for a 64-bit parameter that may be an integer or a pointer.
template <class T>
concept IntegerOrPointer = Integer<T> || PointerTo<T, const volatile void>;

/// An argument of `Bytes` bytes, for a struct or a parameter of which only the size is known.
template <class T, std::size_t Bytes>
concept Sized = std::same_as<detail::Unwrapped<T>, RawBytes> ||
                (Bytes == sizeof(void*) && detail::DeviceResource<T>) ||
                (DeviceValue<detail::Unwrapped<T>> && sizeof(detail::Unwrapped<T>) == Bytes);

}  // namespace arg

/// One kernel of a generated launcher class. The constructor throws if the module lacks the kernel.
/// A kernel that the device cannot run, as may happen on the emulator, throws only when launched.
class BoundFunction {
 public:
  BoundFunction(Module module, std::string_view symbol);

  template <class... Arguments>
  void launch(const LaunchConfig& config, const Arguments&... arguments) const {
    if (function_) return function_->launch(config, arguments...);
    module_.function(symbol_).launch(config, arguments...);
  }

 private:
  Module module_;
  std::string symbol_;
  std::optional<Function> function_;
};

}  // namespace ptxrt

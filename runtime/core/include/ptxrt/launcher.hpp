// What generated headers are built on; see bind.hpp.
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

/// What a typed launcher accepts for each kind of parameter.
namespace arg {

/// Its value is still checked against the parameter's range at launch.
template <class T>
concept Integer = std::integral<detail::Unwrapped<T>> || std::is_enum_v<T>;

/// A buffer, a view or a pointer whose elements convert to Element, nullptr, or a DevicePointer.
template <class T, class Element>
concept PointerTo = std::same_as<detail::Unwrapped<T>, DevicePointer> ||
                    (std::is_scalar_v<detail::Unwrapped<T>> &&
                     std::convertible_to<detail::Unwrapped<T>, Element*>) ||
                    (detail::DeviceRange<T> && requires(const T& view) {
                      { view.data() } -> std::convertible_to<Element*>;
                    });

/// For 64 bits that may be either.
template <class T>
concept IntegerOrPointer = Integer<T> || PointerTo<T, const volatile void>;

/// For a struct, or a parameter of which only the size is known.
template <class T, std::size_t Bytes>
concept Sized = std::same_as<detail::Unwrapped<T>, RawBytes> ||
                (Bytes == sizeof(void*) && detail::DeviceRange<T>) ||
                (DeviceValue<detail::Unwrapped<T>> && sizeof(detail::Unwrapped<T>) == Bytes);

}  // namespace arg

/// A kernel that a generated class launches. A missing one fails at once; one that this device
/// cannot run, as may happen on the emulator, fails only if it is launched.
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

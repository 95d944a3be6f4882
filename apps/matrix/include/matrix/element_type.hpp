#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

namespace ptxrt::matrix {

/// The type of a matrix's elements as a value, for code that learns it from a file.
struct ElementType {
  enum class Kind : char { real = 'f', signed_integer = 'i', unsigned_integer = 'u' };

  Kind kind;
  std::size_t bytes;

  template <class T>
  static constexpr ElementType of() {
    if (std::is_floating_point_v<T>) return {Kind::real, sizeof(T)};
    return {std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer, sizeof(T)};
  }

  [[nodiscard]] bool is_real() const { return kind == Kind::real; }

  /// The type's name: "f32", "i8", "u64".
  [[nodiscard]] std::string name() const {
    return static_cast<char>(kind) + std::to_string(8 * bytes);
  }

  bool operator==(const ElementType&) const = default;
};

}  // namespace ptxrt::matrix

// Kernel arguments. docs/runtime.md has the rules by which they must match the parameters.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "ptxrt/buffer.hpp"

namespace ptxrt {

/// A device address held as an integer, such as a CUdeviceptr, marked to be passed as a pointer.
struct DevicePointer {
  std::uint64_t address = 0;
};

/// A kernel argument that is checked by its size alone; see as_bytes().
struct RawBytes {
  std::span<const std::byte> bytes;
};

/// Passes `value` for any kernel parameter of the same size, whatever the parameter's type. The
/// result refers to `value`, and does not copy it.
template <DeviceValue T>
RawBytes as_bytes(const T& value) {
  return {std::as_bytes(std::span(&value, 1))};
}

/// An argument, with the buffers that the kernel reaches through it; see holding().
template <class T, class Regions>
struct Holding {
  T value;
  Regions memory;
};

namespace detail {

/// The element type of a pointer argument, as the launch check compares it. Structs and one-byte
/// types are `any`, which matches every pointer.
enum class Element : std::uint8_t { any, int16, int32, int64, float32, float64 };

template <class T>
constexpr Element element_of() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<Plain, float>) return Element::float32;
  if constexpr (std::is_same_v<Plain, double>) return Element::float64;
  if constexpr (std::is_integral_v<T>) {
    if (sizeof(T) == 2) return Element::int16;
    if (sizeof(T) == 4) return Element::int32;
    if (sizeof(T) == 8) return Element::int64;
  }
  return Element::any;
}

/// A string that contains T's name, for error messages. Unlike typeid, it needs no RTTI.
template <class T>
constexpr const char* mention() {
  return __PRETTY_FUNCTION__;
}

/// One kernel argument, as the launch check sees it. `data` and `memory` point into the caller's
/// value.
struct Argument {
  enum class Kind : std::uint8_t {
    signed_integer,
    unsigned_integer,
    floating,
    pointer,
    bytes,
    handle
  };

  Kind kind;
  Element element;
  std::size_t size;                ///< In bytes.
  std::uint64_t bits;              ///< An address, or an integer extended to 64 bits.
  const void* data;                ///< The value's bytes; null if the value is in `bits`.
  std::span<const Region> memory;  ///< The buffers that a Graph must keep alive.
  const char* type;                ///< The C++ type, from mention().
};

/// A texture or a surface object: its 64-bit handle, and what keeps it alive.
class ObjectHandle {
 public:
  ObjectHandle() = default;
  ObjectHandle(Region owner, std::uint64_t handle) : owner_(std::move(owner)), handle_(handle) {}

  /// The handle for a struct; pass that as holding(value, texture), so that a graph keeps the
  /// object.
  [[nodiscard]] unsigned long long native() const {
    return owner_.context() != nullptr ? handle_ : 0;
  }

  /// Internal to ptxrt.
  [[nodiscard]] const Region& region() const { return owner_; }

 private:
  Region owner_;
  std::uint64_t handle_ = 0;
};

/// A buffer, a texture or a surface.
template <class T>
concept DeviceResource = requires(const T& value) {
  { value.region() } -> std::same_as<const Region&>;
};

template <class T>
concept DeviceRange = DeviceResource<T> && requires { typename T::Value; };

template <class T>
inline constexpr bool is_span = false;
template <class T, std::size_t Extent>
inline constexpr bool is_span<std::span<T, Extent>> = true;

template <class T>
Argument describe(const T& value) {
  using enum Argument::Kind;
  Argument argument{bytes, Element::any, sizeof(T), 0, nullptr, {}, mention<T>()};
  const auto pointer_to = [&argument](std::uint64_t address, Element element) {
    argument.kind = pointer;
    argument.element = element;
    argument.size = sizeof address;
    argument.bits = address;
  };

  if constexpr (DeviceRange<T>) {
    pointer_to(value.address(), element_of<typename T::Value>());
    argument.memory = {&value.region(), 1};
  } else if constexpr (std::is_base_of_v<ObjectHandle, T>) {
    argument.kind = handle;
    argument.size = sizeof argument.bits;
    argument.bits = value.native();
    argument.memory = {&value.region(), 1};
  } else if constexpr (std::is_same_v<T, DevicePointer>) {
    pointer_to(value.address, Element::any);
  } else if constexpr (std::is_null_pointer_v<T>) {
    pointer_to(0, Element::any);
  } else if constexpr (std::is_pointer_v<T>) {
    pointer_to(reinterpret_cast<std::uintptr_t>(value), element_of<std::remove_pointer_t<T>>());
  } else if constexpr (std::is_enum_v<T>) {
    argument = describe(static_cast<std::underlying_type_t<T>>(value));
    argument.type = mention<T>();
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(std::uint64_t)) {
    argument.kind = std::is_signed_v<T> ? signed_integer : unsigned_integer;
    argument.bits = static_cast<std::uint64_t>(+value);
  } else if constexpr (std::is_same_v<T, RawBytes>) {
    argument.size = value.bytes.size();
    argument.data = value.bytes.data();
  } else {
    static_assert(DeviceValue<T> && !std::is_array_v<T> && !is_span<T>,
                  "a kernel argument is a number, a pointer, a Buffer, a View or a trivially "
                  "copyable struct: upload host data with Context::upload() first");
    argument.kind = std::is_floating_point_v<T> ? floating : bytes;
    argument.data = &value;
  }
  return argument;
}

template <class T, class Regions>
Argument describe(const Holding<T, Regions>& holder) {
  Argument argument = describe(holder.value);
  argument.memory = holder.memory;
  return argument;
}

/// The argument's entry in cuLaunchKernel's `kernelParams`. The driver never writes through it.
inline void* slot_of(const Argument& argument) {
  return const_cast<void*>(argument.data != nullptr ? argument.data : &argument.bits);
}

}  // namespace detail

/// Passes `value` as a kernel argument, and declares that the kernel accesses `buffers` through it.
/// The launch checks that the buffers belong to the kernel's context, and a Graph or an
/// ArgumentList keeps them alive. Allocates nothing.
template <DeviceValue T, detail::DeviceResource... Buffers>
auto holding(const T& value, const Buffers&... buffers) {
  return Holding<T, std::array<detail::Region, sizeof...(Buffers)>>{value, {buffers.region()...}};
}

/// Passes `table`, a device array of pointers, and declares the `buffers` that it points to.
template <detail::DeviceRange Table, detail::DeviceResource... Buffers>
auto holding(const Table& table, const Buffers&... buffers) {
  return holding(table.data(), table, buffers...);
}

/// Passes `value`, and declares a list of buffers whose length is known only at run time.
/// Allocates.
template <class T, detail::DeviceResource Range>
auto holding(const T& value, const std::vector<Range>& buffers) {
  const auto alone = holding(value);
  std::vector<detail::Region> memory(alone.memory.begin(), alone.memory.end());
  for (const Range& buffer : buffers) memory.push_back(buffer.region());
  return Holding<decltype(alone.value), std::vector<detail::Region>>{alone.value,
                                                                     std::move(memory)};
}

/// Kernel arguments whose number and types are known only at run time. The list copies values, and
/// keeps buffers alive.
class ArgumentList {
 public:
  ArgumentList() = default;

  template <class... Values>
    requires(sizeof...(Values) > 0)
  explicit ArgumentList(const Values&... values) {
    (add(values), ...);
  }

  template <class T>
  ArgumentList& add(const T& value) {
    append(detail::describe(value));
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return arguments_.size(); }

 private:
  friend class Function;
  friend class Graph;
  void append(detail::Argument argument);

  struct Stored;
  // Immutable, so copies of the list share them.
  std::vector<std::shared_ptr<const Stored>> stored_;
  std::vector<detail::Argument> arguments_;
  std::vector<void*> slots_;
};

}  // namespace ptxrt

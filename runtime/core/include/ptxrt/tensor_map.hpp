// Descriptors for the tensor memory accelerator (TMA) of sm_90 and later.
#pragma once

#include <array>
#include <cstddef>

#include "ptxrt/argument.hpp"

namespace ptxrt {

/// A CUtensorMap. The kernel's parameter is a `const __grid_constant__` struct of 128 bytes,
/// aligned to 64. A map does not keep its tensor alive: in a graph, pass it as holding(map, view).
struct alignas(64) TensorMap {
  std::array<std::byte, 128> bytes;
};

/// TMA's swizzle mode: the width of the rows in shared memory whose 16-byte chunks are permuted.
enum class Swizzle { none, bytes_32, bytes_64, bytes_128 };

/// A tensor of up to five dimensions, innermost first. Sizes are in elements, and 0 for the unused
/// dimensions.
struct TensorLayout {
  std::array<std::size_t, 5> extents{};

  /// The tile that one TMA instruction copies. Elements outside `extents` are read as zeros.
  std::array<std::size_t, 5> box{};

  /// The strides of the second and later dimensions, in elements; 0 means densely packed.
  std::array<std::size_t, 4> pitches{};

  Swizzle swizzle = Swizzle::none;
};

namespace detail {
TensorMap make_tensor_map(const Region& memory, const TensorLayout& layout, Element element,
                          std::size_t element_bytes);
}

/// Encodes a tiled tensor map, as cuTensorMapEncodeTiled does. If the layout is invalid, throws an
/// Error that names the broken rule. Allocates nothing.
template <DeviceValue T>
  requires(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8)
TensorMap make_tensor_map(const View<T>& memory, const TensorLayout& layout) {
  return detail::make_tensor_map(memory.region(), layout, detail::element_of<T>(), sizeof(T));
}

}  // namespace ptxrt

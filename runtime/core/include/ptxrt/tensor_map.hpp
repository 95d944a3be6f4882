// Descriptors for the tensor memory accelerator (TMA) of sm_90 and later.
#pragma once

#include <array>
#include <cstddef>

#include "ptxrt/argument.hpp"

namespace ptxrt {

/// A CUtensorMap. Pass it for a `const __grid_constant__` parameter of 128 bytes aligned to 64. It
/// does not own its memory: for a graph, pass it as holding(map, view).
struct alignas(64) TensorMap {
  std::array<std::byte, 128> bytes;
};

/// How a box's 16-byte pieces are permuted in shared memory: within rows of this many bytes.
enum class Swizzle { none, bytes_32, bytes_64, bytes_128 };

/// Up to five dimensions, the contiguous one first, in elements. Those that are not used stay 0.
struct TensorLayout {
  std::array<std::size_t, 5> extents{};
  std::array<std::size_t, 5>
      box{};  ///< What one instruction copies. Beyond the extents it reads zeros.

  /// The steps of the second and later dimensions; 0 for one with no padding.
  std::array<std::size_t, 4> pitches{};

  Swizzle swizzle = Swizzle::none;
};

namespace detail {
TensorMap make_tensor_map(const Region& memory, const TensorLayout& layout, Element element,
                          std::size_t element_bytes);
}

/// Throws an Error that names the rule which the layout breaks. Allocates nothing.
template <DeviceValue T>
  requires(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8)
TensorMap make_tensor_map(const View<T>& memory, const TensorLayout& layout) {
  return detail::make_tensor_map(memory.region(), layout, detail::element_of<T>(), sizeof(T));
}

}  // namespace ptxrt

// The emulator's layout of the opaque CUtensorMap, which tensormap.replace edits field by field.
#pragma once

#include <array>
#include <string>

#include "addresses.hpp"

namespace ptxrt::emulator {

/// Numbered as tensormap.replace numbers them, which is not as the Driver API does.
enum class TensorType : std::uint8_t {
  u8,
  u16,
  u32,
  s32,
  u64,
  s64,
  f16,
  f32,
  f32_ftz,
  f64,
  bf16,
  tf32,
  tf32_ftz
};

/// Dimensions are innermost first. A kernel may build a map from zeros, so it has no signature.
struct TensorMapFields {
  static constexpr std::size_t max_rank = 5;
  static constexpr std::size_t bytes = 128;

  Address address;
  std::array<std::uint64_t, max_rank> extents;
  std::array<std::uint64_t, max_rank - 1> stride_bytes;  ///< From the second dimension on.
  std::array<std::uint16_t, max_rank> box;  ///< For im2col: the channels, and then the pixels.
  std::array<std::uint16_t, max_rank> element_strides;
  std::uint8_t last_dimension;  ///< One less than the rank.
  TensorType type;
  std::uint8_t interleave;  ///< 1 and 2 keep channels in slices of 16 and 32 bytes.
  std::uint8_t swizzle;     ///< 1, 2 and 3 are the swizzles of 32, 64 and 128 bytes.
  std::uint8_t fills_with_nan;

  /// The bounding box of im2col, for W, H and D: its distance from the tensor's first pixel, and
  /// from its last.
  std::uint8_t is_im2col;
  std::array<std::int16_t, max_rank - 2> lower_corner;
  std::array<std::int16_t, max_rank - 2> upper_corner;

  [[nodiscard]] std::size_t rank() const { return last_dimension + 1U; }
  [[nodiscard]] std::size_t swizzle_bytes() const { return std::size_t{16} << swizzle; }
  [[nodiscard]] ptx::Type element() const;

  /// The dimensions are C, W, H, D and N. In an interleaved layout they are W, H, D, C and N, and C
  /// counts slices.
  [[nodiscard]] std::size_t width_dimension() const { return interleave != 0 ? 0 : 1; }
  [[nodiscard]] std::size_t channel_dimension() const { return interleave != 0 ? rank() - 2 : 0; }
  [[nodiscard]] std::size_t slice_bytes() const { return std::size_t{8} << interleave; }

  /// How many bits a corner or an offset of im2col has.
  [[nodiscard]] unsigned corner_bits() const { return 16 / (last_dimension - 1U); }

  /// Where the bounding box ends in the `i`-th of W, H and D.
  [[nodiscard]] std::int64_t bounding_end(std::size_t i) const {
    return static_cast<std::int64_t>(extents.at(width_dimension() + i)) + upper_corner.at(i);
  }

  /// The first of the driver's rules that the map breaks; empty if there is none.
  [[nodiscard]] std::string broken_rule() const;
};

static_assert(sizeof(TensorMapFields) <= TensorMapFields::bytes);

}  // namespace ptxrt::emulator

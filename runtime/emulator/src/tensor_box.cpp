#include "tensor_box.hpp"

#include <algorithm>
#include <cstring>

#include "arithmetic/formats.hpp"
#include "failure.hpp"
#include "shared_memory.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {

TensorBox::TensorBox(const TensorMapFields& map, const Coordinates& corner,
                     const Coordinates& offsets)
    : map_(map),
      element_bytes_(map.element().size),
      row_bytes_(map.interleave != 0 ? map.slice_bytes() : map.box[0] * element_bytes_) {
  if (map.interleave == 0 && corner[0] * element_bytes_ % 16 != 0) {
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  support::format(
                      "the box starts at element {} of a row, which is not a multiple of 16 bytes",
                      corner[0]));
  }
  Position start{};
  std::ranges::copy(corner, start.begin());
  map.is_im2col != 0 ? add_column(start, offsets) : add_tile(start);
}

void TensorBox::add_row(const Position& start) {
  if ((rows_.size() + 1) * row_bytes_ > shared_tag_stride)
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION, "the box is larger than shared memory");
  const bool is_slice = map_.interleave != 0;
  const std::size_t unit_bytes = is_slice ? row_bytes_ : element_bytes_;
  const auto within_row = [&](std::int64_t column) {
    return std::clamp<std::int64_t>(column, 0, static_cast<std::int64_t>(map_.extents[0]));
  };
  const std::int64_t first = within_row(start[0]);
  const std::int64_t end = within_row(start[0] + (is_slice ? 1 : map_.box[0]));
  Row row{map_.address + first * unit_bytes, (first - start[0]) * unit_bytes,
          (end - first) * unit_bytes};
  for (std::size_t i = 1; i < map_.rank(); ++i) {
    const auto index = static_cast<std::uint64_t>(start[i]);
    if (index >= map_.extents[i]) row.bytes = 0;
    row.address += index * map_.stride_bytes[i - 1];
  }
  rows_.push_back(row.bytes != 0 ? row : Row{});
}

/// A row has all the channels that are copied, so the box steps through the other dimensions.
void TensorBox::add_tile(const Position& corner) {
  Position at = corner;
  for (std::size_t i = 0; i < map_.rank();) {
    add_row(at);
    for (i = 0; i < map_.rank(); ++i) {
      at[i] += map_.element_strides[i];
      if (i != map_.channel_dimension() && at[i] < corner[i] + map_.box[i]) break;
      at[i] = corner[i];
    }
  }
}

/// A column walks through the bounding box from its first pixel, and on into the next images.
void TensorBox::add_column(Position pixel, const Coordinates& offsets) {
  const std::size_t axes = map_.rank() - 2;
  const std::size_t width = map_.width_dimension();
  for (std::size_t i = 0; i < axes; ++i) {
    if (pixel[width + i] >= map_.lower_corner[i] && pixel[width + i] < map_.bounding_end(i))
      continue;
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  support::format("the column starts at {} in {}, but its bounding box is {} to {}",
                                  pixel[width + i], "WHD"[i], map_.lower_corner[i],
                                  map_.bounding_end(i) - 1));
  }
  while (rows_.size() < map_.box[1]) {
    Position moved = pixel;
    for (std::size_t i = 0; i < axes; ++i)
      moved[width + i] += offsets[i] % (1 << map_.corner_bits());
    add_row(moved);
    std::size_t i = 0;
    for (; i < axes; ++i) {
      pixel[width + i] += map_.element_strides[width + i];
      if (pixel[width + i] < map_.bounding_end(i)) break;
      pixel[width + i] = map_.lower_corner[i];
    }
    if (i == axes) pixel[map_.last_dimension] += map_.element_strides[map_.last_dimension];
  }
}

Address TensorBox::shared_address(Address tile, std::size_t row, std::size_t offset) const {
  const std::size_t pitch =
      map_.interleave != 0 ? row_bytes_ : std::max(row_bytes_, map_.swizzle_bytes());
  return swizzled(tile + row * pitch + offset, map_.swizzle_bytes());
}

void TensorBox::finish_load(const Row& row, std::byte* bytes) const {
  if (map_.type >= TensorType::tf32) {
    for (std::size_t at = row.offset; at < row.offset + row.bytes; at += sizeof(float)) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, bytes + at, sizeof bits);
      bits = static_cast<std::uint32_t>(tf32_format.rounded(f32_format.value_of(bits)) << 13U);
      std::memcpy(bytes + at, &bits, sizeof bits);
    }
  }
  // An H100's NaN repeats these two bytes, whatever the type.
  constexpr std::array nan{std::byte{0xF7}, std::byte{0x7F}};
  const auto fill = [&](std::size_t from, std::size_t to) {
    for (std::size_t at = from; at < to; ++at)
      bytes[at] = map_.fills_with_nan != 0 ? nan.at(at % 2) : std::byte{};
  };
  fill(0, row.offset);
  fill(row.offset + row.bytes, row_bytes_);
}

}  // namespace ptxrt::emulator

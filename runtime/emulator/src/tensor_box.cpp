#include "tensor_box.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "arithmetic/formats.hpp"
#include "failure.hpp"
#include "shared_memory.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {

TensorBox::TensorBox(const TensorMapFields& map, const Coordinates& corner)
    : map_(map), row_bytes_(map.box[0] * map.element().size) {
  const std::size_t element_bytes = map.element().size;
  if (corner[0] * element_bytes % 16 != 0) {
    throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION,
                  support::format(
                      "the box starts at element {} of a row, which is not a multiple of 16 bytes",
                      corner[0]));
  }
  const auto within_row = [&](std::int64_t column) {
    return std::clamp<std::int64_t>(column, 0, static_cast<std::int64_t>(map.extents[0]));
  };
  const std::int64_t first = within_row(corner[0]);
  const std::int64_t end = within_row(std::int64_t{corner[0]} + map.box[0]);
  rows_.push_back(first == end
                      ? Row{}
                      : Row{map.address + first * element_bytes,
                            (first - corner[0]) * element_bytes, (end - first) * element_bytes});

  for (std::size_t i = 1; i < map.rank(); ++i) {
    const std::vector<Row> inner = std::exchange(rows_, {});
    for (std::int64_t step = 0; step < map.box[i]; step += map.element_strides[i]) {
      const auto index = static_cast<std::uint64_t>(corner[i] + step);
      for (const Row& row : inner) {
        rows_.push_back(index < map.extents[i] ? Row{row.address + index * map.stride_bytes[i - 1],
                                                     row.offset, row.bytes}
                                               : Row{});
      }
      if (rows_.size() * row_bytes_ > shared_tag_stride)
        throw Failure(CUDA_ERROR_ILLEGAL_INSTRUCTION, "the box is larger than shared memory");
    }
  }
}

Address TensorBox::shared_address(Address tile, std::size_t row, std::size_t offset) const {
  const std::size_t pitch = std::max(row_bytes_, map_.swizzle_bytes());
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

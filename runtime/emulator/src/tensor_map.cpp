#include "tensor_map.hpp"

#include "support/format.hpp"

namespace ptxrt::emulator {

ptx::Type TensorMapFields::element() const {
  constexpr std::array names{".u8",  ".u16", ".u32", ".s32",  ".u64", ".s64", ".f16",
                             ".f32", ".f32", ".f64", ".bf16", ".f32", ".f32"};
  return ptx::parse_type(names.at(static_cast<std::size_t>(type))).value();
}

namespace {

using support::format;

std::string broken_box_rule(const TensorMapFields& map) {
  for (std::size_t i = 0; i < (map.is_im2col != 0 ? 1 : map.rank()); ++i) {
    if (map.box[i] == 0 || map.box[i] > 256)
      return format("extent {} of its box must be 1 to 256", i);
  }
  std::size_t bytes = map.element().size * map.box[0] * (map.is_im2col != 0 ? map.box[1] : 1U);
  for (std::size_t i = 1; i < map.rank() && map.is_im2col == 0 && map.interleave == 0; ++i)
    bytes *= align_up(map.box[i], map.element_strides[i]) / map.element_strides[i];
  if (bytes > std::size_t{228} * 1024) return "its box is larger than shared memory";
  if (map.is_im2col == 0) return "";
  if (map.box[1] == 0 || map.box[1] > 1024) return "a column must have 1 to 1024 pixels";
  for (std::size_t i = 0; i + 2 < map.rank(); ++i) {
    if (map.lower_corner[i] >= map.bounding_end(i)) return "its bounding box is empty";
  }
  return "";
}

}  // namespace

std::string TensorMapFields::broken_rule() const {
  if (rank() > max_rank) return "its rank must be 1 to 5";
  if (type > TensorType::tf32_ftz) return "its element type is not one of sm_90's";
  if (swizzle > 3) return "its swizzle is not one of sm_90's";
  if (interleave > 2) return "its interleave is not one of sm_90's";
  if ((interleave != 0 || is_im2col != 0) && rank() < 3)
    return "for im2col or an interleaved layout, its rank must be 3 to 5";
  const std::size_t alignment = interleave != 0 ? slice_bytes() : 16;
  if (address % alignment != 0)
    return format("its address {:#x} is not a multiple of {}", address, alignment);
  for (std::size_t i = 0; i < rank(); ++i) {
    if (extents[i] - 1 > UINT32_MAX) return format("extent {} must be 1 to 2^32", i);
    if (element_strides[i] == 0 || element_strides[i] > 8)
      return format("element stride {} must be 1 to 8", i);
    if (i != 0 && (stride_bytes[i - 1] % alignment != 0 || stride_bytes[i - 1] >> 40U != 0))
      return format("the stride of dimension {} must be a multiple of {} bytes below 2^40", i,
                    alignment);
  }
  if (std::string rule = broken_box_rule(*this); !rule.empty()) return rule;
  const std::size_t row_bytes = box[0] * element().size;
  if (row_bytes % 16 != 0)
    return format("a row of its box has {} bytes, not a multiple of 16", row_bytes);
  if (swizzle != 0 && interleave == 0 && row_bytes > swizzle_bytes())
    return format("a row of its box has {} bytes, more than its swizzle's {}", row_bytes,
                  swizzle_bytes());
  if (fills_with_nan != 0 && element().kind != ptx::Type::Kind::floating)
    return "only floating-point elements can be filled with NaN";
  return "";
}

}  // namespace ptxrt::emulator

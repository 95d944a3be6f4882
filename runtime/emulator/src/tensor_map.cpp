#include "tensor_map.hpp"

#include "support/format.hpp"

namespace ptxrt::emulator {

ptx::Type TensorMapFields::element() const {
  constexpr std::array names{".u8",  ".u16", ".u32", ".s32",  ".u64", ".s64", ".f16",
                             ".f32", ".f32", ".f64", ".bf16", ".f32", ".f32"};
  return ptx::parse_type(names.at(static_cast<std::size_t>(type))).value();
}

std::string TensorMapFields::broken_rule() const {
  using support::format;
  if (rank() > max_rank) return "its rank must be 1 to 5";
  if (type > TensorType::tf32_ftz) return "its element type is not one of sm_90's";
  if (swizzle > 3) return "its swizzle is not one of sm_90's";
  if (interleave != 0) return "the emulator does not support interleaved layouts";
  if (address % 16 != 0) return format("its address {:#x} is not a multiple of 16", address);
  for (std::size_t i = 0; i < rank(); ++i) {
    if (extents[i] - 1 > UINT32_MAX) return format("extent {} must be 1 to 2^32", i);
    if (box[i] == 0 || box[i] > 256) return format("extent {} of its box must be 1 to 256", i);
    if (element_strides[i] == 0 || element_strides[i] > 8)
      return format("element stride {} must be 1 to 8", i);
    if (i != 0 && (stride_bytes[i - 1] % 16 != 0 || stride_bytes[i - 1] >> 40U != 0))
      return format("the stride of dimension {} must be a multiple of 16 bytes below 2^40", i);
  }
  const std::size_t row_bytes = box[0] * element().size;
  if (row_bytes % 16 != 0)
    return format("a row of its box has {} bytes, not a multiple of 16", row_bytes);
  if (swizzle != 0 && row_bytes > swizzle_bytes())
    return format("a row of its box has {} bytes, more than its swizzle's {}", row_bytes,
                  swizzle_bytes());
  if (fills_with_nan != 0 && element().kind != ptx::Type::Kind::floating)
    return "only floating-point elements can be filled with NaN";
  return "";
}

}  // namespace ptxrt::emulator

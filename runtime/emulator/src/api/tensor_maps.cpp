// Encoding tensor maps.
#include <algorithm>
#include <cstring>

#include "api/context.hpp"
#include "tensor_map.hpp"

namespace ptxrt::emulator {
namespace {

TensorType tensor_type(CUtensorMapDataType type) {
  using enum TensorType;
  constexpr std::array types{u8,  u16, u32,  s32,     u64,  s64,     f16,
                             f32, f64, bf16, f32_ftz, tf32, tf32_ftz};
  require_valid(type < types.size(), "the element type is not one of sm_90's");
  return types.at(type);
}

/// A value that is too large stays so, for broken_rule() to find.
template <class Field>
Field saturated(unsigned value) {
  return static_cast<Field>(std::min<unsigned>(value, std::numeric_limits<Field>::max()));
}

/// The fields that a tiled map and one for im2col have in common.
TensorMapFields common_fields(CUtensorMapDataType type, unsigned rank, void* address,
                              const cuuint64_t* extents, const cuuint64_t* strides,
                              const unsigned* element_strides, CUtensorMapInterleave interleave,
                              CUtensorMapSwizzle swizzle, CUtensorMapFloatOOBfill fill) {
  if (const LockedContext context; context->device.arch.number < 90)
    throw Failure(CUDA_ERROR_NOT_SUPPORTED, "tensor maps need sm_90");
  require_valid(rank - 1 < TensorMapFields::max_rank, "the rank must be 1 to 5");
  TensorMapFields fields{};
  fields.address = std::bit_cast<Address>(address);
  fields.last_dimension = static_cast<std::uint8_t>(rank - 1);
  fields.type = tensor_type(type);
  fields.interleave = saturated<std::uint8_t>(interleave);
  fields.swizzle = saturated<std::uint8_t>(swizzle);
  fields.fills_with_nan = saturated<std::uint8_t>(fill);
  std::copy_n(&deref(extents), rank, fields.extents.begin());
  if (rank > 1) std::copy_n(&deref(strides), rank - 1, fields.stride_bytes.begin());
  std::ranges::transform(std::span(&deref(element_strides), rank), fields.element_strides.begin(),
                         saturated<std::uint16_t>);
  return fields;
}

/// It takes `void*`, since newer headers align CUtensorMap to more than the driver asks for.
void store_map(void* map, const TensorMapFields& fields) {
  require_valid(map != nullptr && std::bit_cast<Address>(map) % 64 == 0,
                "the map must be aligned to 64 bytes");
  if (const std::string rule = fields.broken_rule(); !rule.empty())
    throw Failure(CUDA_ERROR_INVALID_VALUE, "the tensor map is invalid: " + rule);
  std::memset(map, 0, TensorMapFields::bytes);
  std::memcpy(map, &fields, sizeof fields);
}

}  // namespace

void api::encode_tensor_map(CUtensorMap* map, CUtensorMapDataType type, unsigned rank,
                            void* address, const cuuint64_t* extents, const cuuint64_t* strides,
                            const unsigned* box, const unsigned* element_strides,
                            CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                            CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  TensorMapFields fields = common_fields(type, rank, address, extents, strides, element_strides,
                                         interleave, swizzle, fill);
  std::ranges::transform(std::span(&deref(box), rank), fields.box.begin(),
                         saturated<std::uint16_t>);
  store_map(map, fields);
}

void api::encode_im2col_map(CUtensorMap* map, CUtensorMapDataType type, unsigned rank,
                            void* address, const cuuint64_t* extents, const cuuint64_t* strides,
                            const int* lower_corner, const int* upper_corner, unsigned channels,
                            unsigned pixels, const unsigned* element_strides,
                            CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                            CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  TensorMapFields fields = common_fields(type, rank, address, extents, strides, element_strides,
                                         interleave, swizzle, fill);
  require_valid(rank >= 3, "the rank must be 3 to 5");
  fields.is_im2col = 1;
  fields.box = {saturated<std::uint16_t>(channels), saturated<std::uint16_t>(pixels)};
  const auto checked = [limit = 1 << (fields.corner_bits() - 1)](int corner) {
    if (corner >= -limit && corner < limit) return static_cast<std::int16_t>(corner);
    throw Failure(CUDA_ERROR_INVALID_VALUE, support::format("a corner is {}, but must be {} to {}",
                                                            corner, -limit, limit - 1));
  };
  std::ranges::transform(std::span(&deref(lower_corner), rank - 2), fields.lower_corner.begin(),
                         checked);
  std::ranges::transform(std::span(&deref(upper_corner), rank - 2), fields.upper_corner.begin(),
                         checked);
  store_map(map, fields);
}

}  // namespace ptxrt::emulator

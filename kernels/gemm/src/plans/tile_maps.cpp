#include "tile_maps.hpp"

namespace ptxrt::ops::gemm {

TileMaps::TileMaps(const Operands& operands, const TileShape& shape) {
  const GemmParams& p = operands.params;
  const auto encode = [&](TensorMap& map, const View<const std::byte>& memory,
                          const BatchedMatrix& batch, const Strides& strides, Size rows,
                          Size tile_rows) {
    constexpr Size coordinate_limit = Size{1} << 30U;
    constexpr Size pitch_limit = Size{1} << 37U;
    const bool is_k_major = strides.k == 1;
    const auto [length, lines] = is_k_major ? std::pair(p.k, rows) : std::pair(rows, p.k);
    const Size pitch = is_k_major ? strides.mn : strides.k;
    const Size count = batch.stride == 0 ? 1 : p.batch.count;
    const Size stride = count == 1 ? lines * pitch : batch.stride;
    // A map's strides must be aligned, and each must span the dimension before it.
    if (batch.is_indirect || p.k == 0 || pitch < length || stride < lines * pitch ||
        (memory.address() | (batch.offset | pitch | stride) * sizeof(double)) % vector_bytes != 0 ||
        std::max(length, lines) >= coordinate_limit || stride >= pitch_limit)
      return false;
    map = make_tensor_map(memory.as<const double>().subview(batch.offset),
                          {.extents = {length, lines, count},
                           .box = {square_side, is_k_major ? tile_rows : square_side, 1},
                           .pitches = {pitch, stride},
                           .swizzle = Swizzle::bytes_128});
    return true;
  };
  mapped = {encode(a, operands.a, p.batch.a, p.a, p.m, shape.rows),
            encode(b, operands.b, p.batch.b, p.b, p.n, shape.columns)};
}

}  // namespace ptxrt::ops::gemm

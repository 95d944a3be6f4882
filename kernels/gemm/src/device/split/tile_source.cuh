// Where the floats of one tile lie in global memory.
#pragma once

#include "common/vector.cuh"
#include "gemm/k_range.cuh"
#include "layout.hpp"

namespace ptxrt::ops::split {

/// 128 rows of an operand, from some value of K on.
struct TileSource {
  const float* origin;
  Size pitch;
  bool is_k_major;
  int rows;  ///< Those inside the operand. The rest of a tile is zero.
  long long k_left;

  __device__ TileSource(const float* matrix, gemm::Strides strides, Size all_rows,
                        unsigned row_tile, gemm::KRange range)
      : origin(matrix + Size{row_tile} * packed_rows * strides.mn + range.first * strides.k),
        pitch(strides.k == 1 ? strides.mn : strides.k),
        is_k_major(strides.k == 1),
        rows(min(max(static_cast<long long>(all_rows - Size{row_tile} * packed_rows), 0LL),
                 static_cast<long long>(packed_rows))),
        k_left(range.count) {}

  __device__ void advance(unsigned chunks) {
    origin += Size{chunks} * chunk_k * (is_k_major ? 1 : pitch);
    k_left -= Size{chunks} * chunk_k;
  }

  __device__ bool is_whole() const { return rows == packed_rows && k_left >= chunk_k; }

  /// Whether the tile is whole, and can be read 16 bytes at a time.
  __device__ bool has_vectors() const { return is_whole() && is_vector_aligned<4>(origin, pitch); }

  /// Prefetches the tile into L2. Each of 128 threads asks for two cache lines.
  __device__ void prefetch(unsigned thread) const {
    const int k_count = min(k_left, static_cast<long long>(chunk_k));
    const int line = is_k_major ? thread : thread / 2;
    const int first = is_k_major ? 0 : thread % 2 * 64;
    const int length = is_k_major ? k_count : rows;
    if (line >= (is_k_major ? rows : k_count) || first >= length) return;
    prefetch_to_l2(origin + line * pitch + min(first + 31, length - 1));
    prefetch_to_l2(origin + line * pitch + min(first + 63, length - 1));
  }
};

}  // namespace ptxrt::ops::split

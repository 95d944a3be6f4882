// The tile update of tile_update.cuh for FP32 on Hopper, from three FP16 products as in the GEMM
// kernels of the FP16 split.
//
// No value in column j of U exceeds sqrt(a_jj), so the columns' scales are known in advance, and
// each finished tile is split and packed once, by the block that made it. No accuracy guard is
// needed either: a value that underflows loses at most 2^-39 sqrt(a_jj), where any Cholesky may
// lose 2^-24 sqrt(a_jj). A value that overflows belongs to a column whose pivot fails anyway.
#pragma once

#include "common/mbarrier.cuh"
#include "gemm/split_scale.cuh"
#include "gemm/split_wgmma.cuh"
#include "tiled_matrix.cuh"

namespace ptxrt::ops::potrf {

__device__ inline float unscaling(int exponent) { return split::power_of_two(-exponent); }

class SplitTileUpdate {
 public:
  __device__ SplitTileUpdate(const Panel& panel, TileCoord coord, unsigned char* stages,
                             Rows<float> tile)
      : panel_(panel), coord_(coord), stages_(stages), tile_(tile) {
    const int* of_rows = panel.exponents + coord.row * tile_side + row();
    const int* of_columns = panel.exponents + coord.column * tile_side + column();
    row_scales_[0] = unscaling(of_rows[0]);
    row_scales_[1] = unscaling(of_rows[8]);
#pragma unroll
    for (int i = 0; i < 16; ++i) column_scales_[i] = unscaling(of_columns[i / 2 * 8 + i % 2]);
#pragma unroll
    for (int i = 0; i < 4; ++i)
      packed_exponents_[i] = panel.exponents[coord.column * tile_side + packed_row(i)];
  }

  __device__ void add(unsigned first, unsigned end) {
    load(first);
    for (unsigned k = first; k < end; ++k) {
      ampere::cp_async_wait<0>();
      hopper::fence_async_proxy();
      __syncthreads();  // This stage is full, and every thread has read the previous one.
      if (k + 1 < end) load(k + 1);
      multiply(hopper::MatrixDescriptor(hopper::shared_address(stage(k))));
    }
  }

  __device__ void subtract() const {
#pragma unroll
    for (int i = 0; i < 32; i += 2) {
      auto& pair = reinterpret_cast<float2&>(tile_[row() + i / 2 % 2 * 8][column() + i / 4 * 8]);
      const float scale = -row_scales_[i / 2 % 2];
      pair = {fmaf(total_[i] * scale, column_scales_[i / 4 * 2], pair.x),
              fmaf(total_[i + 1] * scale, column_scales_[i / 4 * 2 + 1], pair.y)};
    }
  }

  /// Packs the finished tile for later updates. The order of k is free, and putting every eighth k
  /// in one vector avoids bank conflicts while the stores fill whole cache lines.
  __device__ void pack(Rows<float> tile) const {
    const unsigned vector = threadIdx.x % 8;
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const float scale = split::power_of_two(packed_exponents_[i]);
      split::pack_vector(packed_tile(coord_), packed_row(i), vector,
                         [&](unsigned k) { return tile[8 * k + vector][packed_row(i)] * scale; });
    }
  }

 private:
  // The position of a thread's first accumulator, in the layout of hopper::Accumulator.
  static __device__ int row() { return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4; }
  static __device__ int column() { return threadIdx.x % 4 * 2; }

  /// The i-th column of the tile that a thread packs, which becomes a row of the packed operand.
  static __device__ unsigned packed_row(unsigned i) { return 16 * i + threadIdx.x / 8; }

  /// Where a tile of U is packed. It fills half the rows of a packed tile.
  __device__ unsigned char* packed_tile(TileCoord coord) const {
    return panel_.packed +
           (Size{coord.column / 2} * panel_.tile_rows + coord.row) * split::packed_tile_bytes +
           coord.column % 2 * tile_plane_bytes;
  }

  __device__ unsigned char* stage(unsigned k) const { return stages_ + k % 2 * split_stage_bytes; }

  /// The tensor cores sum only 32 terms. Their truncation is a bias on the diagonal, whose terms
  /// are all positive, and with 64 it would outweigh all other errors of a small matrix.
  __device__ void multiply(hopper::MatrixDescriptor left) {
    constexpr unsigned k = tile_side / 2;
    const hopper::MatrixDescriptor right = left + 2 * tile_plane_bytes;
    hopper::HalfAccumulator first, second;
    hopper::wgmma_fence();
    split::start_split_wgmmas<k, tile_plane_bytes>(first, left, right);
    split::start_split_wgmmas<k, tile_plane_bytes>(second, left + 2 * k, right + 2 * k);
    hopper::wgmma_commit_and_wait(first);
    hopper::fence_registers(second);
#pragma unroll
    for (int i = 0; i < 32; ++i) total_[i] += first[i] + second[i];
  }

  __device__ void load(unsigned k) const {
#pragma unroll
    for (unsigned plane = 0; plane < 4; ++plane) {
      const unsigned char* from = packed_tile({k, plane < 2 ? coord_.row : coord_.column}) +
                                  plane % 2 * split::plane_bytes + threadIdx.x * 16;
      unsigned char* to = stage(k) + plane * tile_plane_bytes + threadIdx.x * 16;
#pragma unroll
      for (unsigned at = 0; at < tile_plane_bytes; at += tile_threads * 16)
        ampere::cp_async<16>(to + at, from + at);
    }
    ampere::cp_async_commit();
  }

  const Panel& panel_;
  TileCoord coord_;
  unsigned char* stages_;
  Rows<float> tile_;
  float row_scales_[2];
  float column_scales_[16];
  int packed_exponents_[4];
  hopper::HalfAccumulator total_ = {};
};

}  // namespace ptxrt::ops::potrf

// The sums of sums.cuh for floats on Hopper, from three FP16 products as in matmul's split.cu.
//
// No value in column j of U exceeds sqrt(a_jj), so the columns' scales are known beforehand, and
// each finished tile is split and packed once by the block that made it. There is no guard either:
// a faint value loses 2^-39 sqrt(a_jj) at most, where any Cholesky may lose 2^-24 of that. A value
// that overflows belongs to a column whose pivot fails anyway.
#pragma once

#include "../matmul/split_product.cuh"
#include "tiles.cuh"

namespace ptxrt::potrf {

__device__ inline float unscaling(int exponent) { return split::power_of_two(-exponent); }

class SplitSums {
 public:
  __device__ SplitSums(const Band& band, Place place, unsigned char* ring, Rows<float> tile)
      : band_(band), place_(place), ring_(ring), tile_(tile) {
    const int* of_rows = band.exponents + place.row * tile_side + row();
    const int* of_columns = band.exponents + place.column * tile_side + column();
    row_scales_[0] = unscaling(of_rows[0]);
    row_scales_[1] = unscaling(of_rows[8]);
#pragma unroll
    for (int i = 0; i < 16; ++i) column_scales_[i] = unscaling(of_columns[i / 2 * 8 + i % 2]);
#pragma unroll
    for (int i = 0; i < 4; ++i)
      line_exponents_[i] = band.exponents[place.column * tile_side + line(i)];
  }

  __device__ void add(unsigned first, unsigned end) {
    load(first);
    for (unsigned k = first; k < end; ++k) {
      ampere::wait_for_copies<0>();
      hopper::fence_async_proxy();
      __syncthreads();  // These tiles have arrived for all, and all have finished with the last.
      if (k + 1 < end) load(k + 1);
      multiply(hopper::Descriptor(hopper::shared_address(stage(k))));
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

  /// Leaves the finished tile where later sums look for it. The order of k is free, and with every
  /// eighth in a run the reads meet in no bank while the writes fill whole lines.
  __device__ void pack(Rows<float> tile) const {
    const unsigned run = threadIdx.x % 8;
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const float scale = split::power_of_two(line_exponents_[i]);
      split::pack_run(packed(place_), line(i), run,
                      [&](unsigned k) { return tile[8 * k + run][line(i)] * scale; });
    }
  }

 private:
  // A thread's first sum, as hopper::Fragment lays them out.
  static __device__ int row() { return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4; }
  static __device__ int column() { return threadIdx.x % 4 * 2; }

  /// The columns that a thread packs.
  static __device__ unsigned line(unsigned i) { return 16 * i + threadIdx.x / 8; }

  /// A tile is half of a panel's lines.
  __device__ unsigned char* packed(Place place) const {
    return band_.panels +
           (Size{place.column / 2} * band_.tile_rows + place.row) * split::panel_bytes +
           place.column % 2 * tile_plane_bytes;
  }

  __device__ unsigned char* stage(unsigned k) const { return ring_ + k % 2 * split_stage_bytes; }

  /// The tensor cores sum only 32 terms. Their truncation is a bias on the diagonal, whose terms
  /// are all positive, and with 64 it would outweigh all other errors of a small matrix.
  __device__ void multiply(hopper::Descriptor left) {
    constexpr unsigned depth = tile_side / 2;
    const hopper::Descriptor right = left + 2 * tile_plane_bytes;
    hopper::HalfFragment first, second;
    hopper::mma_begin();
    split::start_products<depth, tile_plane_bytes>(first, left, right);
    split::start_products<depth, tile_plane_bytes>(second, left + 2 * depth, right + 2 * depth);
    hopper::mma_finish(first);
    hopper::pin(second);
#pragma unroll
    for (int i = 0; i < 32; ++i) total_[i] += first[i] + second[i];
  }

  __device__ void load(unsigned k) const {
#pragma unroll
    for (unsigned plane = 0; plane < 4; ++plane) {
      const unsigned char* from = packed({k, plane < 2 ? place_.row : place_.column}) +
                                  plane % 2 * split::plane_bytes + threadIdx.x * 16;
      unsigned char* to = stage(k) + plane * tile_plane_bytes + threadIdx.x * 16;
#pragma unroll
      for (unsigned at = 0; at < tile_plane_bytes; at += tile_threads * 16)
        ampere::copy_async<16>(to + at, from + at, 16);
    }
    ampere::end_copy_group();
  }

  const Band& band_;
  Place place_;
  unsigned char* ring_;
  Rows<float> tile_;
  float row_scales_[2];
  float column_scales_[16];
  int line_exponents_[4];
  hopper::HalfFragment total_ = {};
};

}  // namespace ptxrt::potrf

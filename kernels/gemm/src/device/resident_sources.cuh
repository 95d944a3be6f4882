// The two ways in which a warpgroup of resident.cu loads its strips. For each chunk of each strip
// it calls acquire(top, chunk), and then release(top, chunk) once it has used the values.
#pragma once

#include "common/pipeline.cuh"
#include "common/tma.cuh"
#include "resident_chunk.cuh"

namespace ptxrt::ops::split {

/// The first rows of a warpgroup's strips.
struct Strips {
  Size first;
  Size step;

  static __device__ Strips of(unsigned warpgroup) {
    return {Size{2 * blockIdx.y + warpgroup} * strip_rows, Size{2 * gridDim.y} * strip_rows};
  }

  /// Where this warp's 16 rows start in a strip.
  static __device__ unsigned warp_row() { return threadIdx.x % 128 / 32 * 16; }
};

/// Loads straight from global memory, in any layout: one chunk ahead into registers, and one strip
/// ahead into L2.
template <bool KMajor>
class DirectSource {
 public:
  __device__ DirectSource(const OperandView& operand, Strips strips, unsigned chunks)
      : operand_(operand), step_(strips.step), chunks_(chunks) {
    chunk_.load(operand_, strips.first + Strips::warp_row(), chunks_ - 1);
  }

  __device__ const Chunk<KMajor>& acquire(Size top, unsigned chunk) const {
    prefetch(top + step_, chunk);
    return chunk_;
  }

  __device__ void release(Size top, unsigned chunk) {
    chunk_.load(operand_, (chunk != 0 ? top : top + step_) + Strips::warp_row(),
                (chunk != 0 ? chunk : chunks_) - 1);
  }

 private:
  /// A warpgroup's 128 threads ask for 128 bytes each.
  __device__ void prefetch(Size top, unsigned chunk) const {
    const unsigned across = threadIdx.x % 128 / 2;
    const unsigned along = threadIdx.x % 2 * 32;
    const bool k_major = operand_.strides.k == 1;
    const Size mn = top + (k_major ? across : along);
    const unsigned k_index = chunk * chunk_k + (k_major ? along : across);
    if (mn < operand_.count && k_index < operand_.k) prefetch_to_l2(operand_.at(mn, k_index));
  }

  const OperandView& operand_;
  Size step_;
  unsigned chunks_;
  Chunk<KMajor> chunk_;
};

/// Loads through a TMA pipeline, for a 16-byte-aligned operand whose layout matches `KMajor`. A
/// stage holds two swizzled boxes side by side, each 64 rows of 128 bytes.
template <bool KMajor>
class TmaSource {
 public:
  __device__ explicit TmaSource(const void* memory) : pipeline_(memory) {}

  /// The whole block calls this before it uses the source.
  __device__ void init_barriers() const { pipeline_.init_barriers(2, 4); }

  /// The producer's loop, which one thread runs.
  __device__ void produce(const hopper::TensorMap& map, Size rows, Strips strips, unsigned chunks) {
    for (Size top = strips.first; top < rows; top += strips.step) {
      for (unsigned chunk = chunks; chunk-- > 0;) {
        const unsigned stage = pipeline_.producer_acquire();
        const unsigned column = KMajor ? chunk * chunk_k : top;
        const unsigned row = KMajor ? top : chunk * chunk_k;
        for (unsigned box = 0; box < 2; ++box) {
          hopper::tma_load_2d(pipeline_.address(stage) + box * box_bytes, map,
                              column + box * box_columns, row, box_bytes,
                              pipeline_.full_barrier(stage));
        }
      }
    }
  }

  __device__ const Chunk<KMajor>& acquire(Size /*top*/, unsigned /*chunk*/) {
    stage_ = pipeline_.consumer_wait();
    const unsigned mn = Strips::warp_row() + chunk_.first_row();
#pragma unroll
    for (unsigned p = 0; p < chunk_.pairs; ++p) {
      const unsigned k_index = 8 * p + threadIdx.x % 4 * 2;
      for (unsigned i = 0; i < 2; ++i)
        chunk_.loaded[i][p] = KMajor ? pair_at(mn + i, k_index) : pair_at(k_index + i, mn);
    }
    return chunk_;
  }

  __device__ void release(Size /*top*/, unsigned /*chunk*/) const {
    hopper::fence_async_proxy();  // Keeps the next TMA load from overtaking queued reads.
    __syncwarp();
    if (threadIdx.x % 32 == 0) pipeline_.consumer_release(stage_);
  }

 private:
  static constexpr unsigned box_bytes = strip_stage_bytes / 2;

  __device__ float2 pair_at(unsigned row, unsigned column) const {
    const unsigned at = pipeline_.address(stage_) + column / box_columns * box_bytes + row * 128 +
                        (column % box_columns * 4 ^ row % 8 * 16);
    return *static_cast<const float2*>(__cvta_shared_to_generic(at));
  }

  hopper::Pipeline<strip_stages, strip_stage_bytes> pipeline_;
  unsigned stage_;
  Chunk<KMajor> chunk_;
};

}  // namespace ptxrt::ops::split

// The two ways in which a warpgroup of resident.cu comes by its strips. For each chunk of each
// strip it calls take(top, chunk), and release(top, chunk) once it has used the values.
#pragma once

#include "../ring.cuh"
#include "resident_chunk.cuh"

namespace ptxrt::split {

/// The first lines of a warpgroup's strips.
struct Strips {
  Size first;
  Size step;

  static __device__ Strips of(unsigned warpgroup) {
    return {Size{2 * blockIdx.y + warpgroup} * strip_lines, Size{2 * gridDim.y} * strip_lines};
  }

  /// Where this warp's 16 lines start in a strip.
  static __device__ unsigned warps_line() { return threadIdx.x % 128 / 32 * 16; }
};

/// From global memory, in any layout: one chunk ahead into registers, and one strip ahead into L2.
template <bool AlongDepth>
class DirectSource {
 public:
  __device__ DirectSource(const Lines& lines, Strips strips, unsigned chunks)
      : lines_(lines), step_(strips.step), chunks_(chunks) {
    chunk_.load(lines_, strips.first + Strips::warps_line(), chunks_ - 1);
  }

  __device__ const Chunk<AlongDepth>& take(Size top, unsigned chunk) const {
    prefetch(top + step_, chunk);
    return chunk_;
  }

  __device__ void release(Size top, unsigned chunk) {
    chunk_.load(lines_, (chunk != 0 ? top : top + step_) + Strips::warps_line(),
                (chunk != 0 ? chunk : chunks_) - 1);
  }

 private:
  /// A warpgroup's 128 threads ask for 128 bytes each.
  __device__ void prefetch(Size top, unsigned chunk) const {
    const unsigned across = threadIdx.x % 128 / 2;
    const unsigned along = threadIdx.x % 2 * 32;
    const bool along_depth = lines_.strides.depth == 1;
    const Size line = top + (along_depth ? across : along);
    const unsigned depth = chunk * chunk_depth + (along_depth ? along : across);
    if (line < lines_.count && depth < lines_.k) gemm::prefetch_to_l2(lines_.at(line, depth));
  }

  const Lines& lines_;
  Size step_;
  unsigned chunks_;
  Chunk<AlongDepth> chunk_;
};

/// Through a ring in shared memory that the copy engine fills, for an aligned operand that lies as
/// `AlongDepth` says. A slot holds two boxes side by side, each 64 rows of 128 bytes, swizzled.
template <bool AlongDepth>
class FedSource {
 public:
  __device__ explicit FedSource(const void* memory) : ring_(memory) {}

  /// The whole block calls this first.
  __device__ void create_barriers() const { ring_.create_barriers(2, 4); }

  /// One thread does this and nothing else.
  __device__ void feed(const hopper::TensorMap& map, Size lines, Strips strips, unsigned chunks) {
    for (Size top = strips.first; top < lines; top += strips.step) {
      for (unsigned chunk = chunks; chunk-- > 0;) {
        const unsigned slot = ring_.claim();
        const unsigned column = AlongDepth ? chunk * chunk_depth : top;
        const unsigned row = AlongDepth ? top : chunk * chunk_depth;
        for (unsigned box = 0; box < 2; ++box) {
          hopper::copy_box(ring_.address(slot) + box * box_bytes, map, column + box * box_columns,
                           row, box_bytes, ring_.filled(slot));
        }
      }
    }
  }

  __device__ const Chunk<AlongDepth>& take(Size /*top*/, unsigned /*chunk*/) {
    slot_ = ring_.pop();
    const unsigned line = Strips::warps_line() + chunk_.first_line();
#pragma unroll
    for (unsigned p = 0; p < chunk_.pairs; ++p) {
      const unsigned depth = 8 * p + threadIdx.x % 4 * 2;
      for (unsigned i = 0; i < 2; ++i)
        chunk_.loaded[i][p] = AlongDepth ? pair_at(line + i, depth) : pair_at(depth + i, line);
    }
    return chunk_;
  }

  __device__ void release(Size /*top*/, unsigned /*chunk*/) const {
    hopper::fence_async_proxy();  // Or the next copy may overtake reads that are still queued.
    __syncwarp();
    if (threadIdx.x % 32 == 0) ring_.release(slot_);
  }

 private:
  static constexpr unsigned box_bytes = strip_slot_bytes / 2;

  __device__ float2 pair_at(unsigned row, unsigned column) const {
    const unsigned at = ring_.address(slot_) + column / box_columns * box_bytes + row * 128 +
                        (column % box_columns * 4 ^ row % 8 * 16);
    return *static_cast<const float2*>(__cvta_shared_to_generic(at));
  }

  hopper::Ring<strip_slots, strip_slot_bytes> ring_;
  unsigned slot_;
  Chunk<AlongDepth> chunk_;
};

}  // namespace ptxrt::split

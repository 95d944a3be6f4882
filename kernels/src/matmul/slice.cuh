// A block's way of bringing one rectangle of an operand into shared memory, whatever its layout.
#pragma once

#include "../ampere.cuh"
#include "output.cuh"

namespace ptxrt::gemm {

/// Outer x Inner values, stored with the inner index contiguous and Pitch values between rows. It
/// is fastest if memory is contiguous the same way, or with `Turning` the other way.
template <class Real, int Outer, int Inner, int Pitch, int Threads, bool Turning>
class SliceLoader {
 public:
  /// `origin` is the first slice's corner. The strides are those of global memory.
  __device__ SliceLoader(const Real* origin, Size outer_stride, Size inner_stride)
      : origin_(origin),
        outer_stride_(outer_stride),
        inner_stride_(inner_stride),
        in_runs_(inner_stride == 1 && holds_runs<run>(origin, outer_stride)) {}

  /// Starts the copy. Beyond `outer` x `inner`, the slice gets zeros.
  __device__ void load(Real* slice, int outer, int inner) const {
    if (outer == Outer && inner == Inner) {
      const unsigned thread = threadIdx.x % Threads;
      if (Turning && outer_stride_ == 1)
        return copy<1, 4, true>(slice, thread, outer, inner, inner_stride_, 1);
      if (!Turning && in_runs_)
        return copy<run, Inner / run, true>(slice, thread, outer, inner, 1, outer_stride_);
    }
    // Hidden from the compiler, which would keep all that follows from them in registers.
    unsigned thread = threadIdx.x % Threads;
    Size outer_stride = outer_stride_;
    Size inner_stride = inner_stride_;
    asm volatile(""
                 : "+r"(thread), "+r"(outer), "+r"(inner), "+l"(outer_stride), "+l"(inner_stride));
    if (in_runs_) return copy<run, Inner / run>(slice, thread, outer, inner, 1, outer_stride);
    if (inner_stride_ == 1)
      return copy<1, (Inner < 32 ? Inner : 32)>(slice, thread, outer, inner, 1, outer_stride);
    copy<1, 4>(slice, thread, outer, inner, inner_stride,
               outer_stride);  // a warp reads four runs of eight
  }

  __device__ void advance(Size elements) { origin_ += elements; }

 private:
  static constexpr int run = 16 / sizeof(Real);

  /// Each thread moves Count values at a time, and `Side` threads stand side by side along a row.
  template <int Count, int Side, bool Whole = false>
  __device__ void copy(Real* slice, unsigned thread, int outer, int inner, Size inner_stride,
                       Size outer_stride) const {
    constexpr int down = Threads / Side < Outer ? Threads / Side : Outer;
    constexpr int across = Threads / down;
    static_assert(Inner % (across * Count) == 0 && Outer % down == 0);
    const int row = thread / Side % down;
    const int column = (thread % Side + thread / (Side * down) * Side) * Count;
    const Real* from = origin_ + row * outer_stride + column * inner_stride;
#pragma unroll Whole ? Outer : 4
    for (int i = 0; i < Outer; i += down) {
#pragma unroll Whole ? Inner : 4
      for (int j = 0; j < Inner; j += across * Count) {
        const int valid = Whole             ? Count
                          : row + i < outer ? max(0, min(Count, inner - column - j))
                                            : 0;
        ampere::copy_async<Count * sizeof(Real)>(slice + (row + i) * Pitch + column + j,
                                                 from + j * inner_stride, valid * sizeof(Real));
      }
      from += down * outer_stride;
    }
  }

  const Real* origin_;
  Size outer_stride_;
  Size inner_stride_;
  bool in_runs_;
};

}  // namespace ptxrt::gemm

// A warp's share of a tile of C, and three ways to accumulate a K-tile into it: FMA, FP64 MMA and
// 3xTF32 MMA.
//
// The lanes form eight rows g by four columns t. A lane holds every eighth row, or group of
// adjacent rows, and of every 64 bytes of a row the t-th 16. An MMA gives a lane two columns out of
// eight. B's columns may be assigned to the MMAs in any order, so they are permuted to make each
// lane's columns adjacent.
#pragma once

#include "common/mma.cuh"
#include "common/vector.cuh"
#include "gemm/tile_shape.hpp"

namespace ptxrt::ops::gemm {

/// x = high + low exactly, where high is x rounded to TF32's 11 bits.
struct Tf32Parts {
  float high, low;

  __device__ explicit Tf32Parts(float x)
      : high(__uint_as_float((__float_as_uint(x) + 0x1000U) & 0xFFFFE000U)), low(x - high) {}
};

template <class Real, TileShape Shape>
class WarpTile {
 public:
  static constexpr int vector = 16 / sizeof(Real);
  static constexpr int rows = Shape.warp_rows / 8;
  static constexpr int vectors = Shape.warp_columns / (4 * vector);

  /// How many of a lane's rows are consecutive in the tile.
  static constexpr int adjacent_rows = !Shape.transposes_a() ? 1 : rows < vector ? rows : vector;

  /// The MMAs, of eight columns each, that cover the warp's columns.
  static constexpr int mmas_across = Shape.warp_columns / 8;

  using Values = Vector<Real, vector>;

  Values sums[rows * vectors] = {};  ///< The lane's accumulators, row by row.

  /// The positions in the block's tile of a lane's i-th row and j-th vector.
  static __device__ int row(int i) { return top() + g() * adjacent_rows + row_step(i); }
  static __device__ int column(int j) { return left() + (4 * j + t()) * vector; }

  /// How far a lane's i-th row lies below its first.
  static constexpr int row_step(int i) {
    return i / adjacent_rows * 8 * adjacent_rows + i % adjacent_rows;
  }

  /// Accumulates one K-tile, with the shape's kind of arithmetic.
  __device__ void add(const Real* a, const Real* b) {
    if constexpr (Shape.uses_fma()) {
      add_by_fma(a, b);
    } else {
      add_by_mma(a, b);
    }
  }

  /// One chain of fused multiply-adds for each sum, in order of k.
  __device__ void add_by_fma(const Real* a, const Real* b) {
#pragma unroll Shape.transposes_a() ? 16 : 1
    for (int k = 0; k < Shape.tile_k; ++k) {
      Vector<Real, adjacent_rows> of_a[rows / adjacent_rows];
      Values of_b[vectors];
#pragma unroll
      for (int i = 0; i < rows; i += adjacent_rows) {
        of_a[i / adjacent_rows] = read<Vector<Real, adjacent_rows>>(
            Shape.transposes_a() ? a + k * a_pitch + row(i) : a + row(i) * a_pitch + k);
      }
#pragma unroll
      for (int j = 0; j < vectors; ++j) of_b[j] = read<Values>(b + k * b_pitch + column(j));
#pragma unroll
      for (int i = 0; i < rows; ++i) {
#pragma unroll
        for (int step = 0; step < vectors * vector; ++step) {
          // Serpentine order, so that each FMA reuses an operand of the previous one.
          const int j = i % 2 == 0 ? step : vectors * vector - 1 - step;
          Real& sum = sums[i * vectors + j / vector].values[j % vector];
          sum = fma(of_a[i / adjacent_rows].values[i % adjacent_rows],
                    of_b[j / vector].values[j % vector], sum);
        }
      }
    }
  }

  /// FP64 MMAs. Large tiles are bound by the GPU's power limit, and use the k16 instruction, which
  /// moves the accumulators half as often.
  __device__ void add_by_mma(const double* a, const double* b) {
    constexpr int steps = rows > 4 ? 2 : 1;
#pragma unroll
    for (int k = 0; k < Shape.tile_k; k += 8 * steps) {
      double of_b[steps][mmas_across][2];
#pragma unroll
      for (int h = 0; h < steps; ++h) read_b(b, k + 8 * h, of_b[h]);
#pragma unroll
      for (int i = 0; i < rows; i += 2) {
        double of_a[steps][2][2];
#pragma unroll
        for (int h = 0; h < steps; ++h) read_a(a, i, k + 8 * h, of_a[h]);
#pragma unroll
        for (int j = 0; j < mmas_across; ++j) {
          double d[] = {sum(i, j, 0), sum(i, j, 1), sum(i, j, 2), sum(i, j, 3)};
          if constexpr (steps == 2) {
            ampere::mma(d, of_a, of_b[0][j], of_b[1][j]);
          } else {
            ampere::mma(d, of_a[0], of_b[0][j]);
          }
#pragma unroll
          for (int e = 0; e < 4; ++e) sum(i, j, e) = d[e];
        }
      }
    }
  }

  /// Three TF32 MMAs. The tensor cores truncate as they add, so they sum only 16 values of k, the
  /// small cross terms first. An FP32 addition then adds that sum to the accumulator.
  __device__ void add_by_mma(const float* a, const float* b) {
#pragma unroll rows* mmas_across >= 16 ? 1 : 2
    for (int k = 0; k < Shape.tile_k; k += 16) {
      float b_high[2][mmas_across][2], b_low[2][mmas_across][2];
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        read_b(b, k + 8 * h, b_high[h]);
        split(b_high[h], b_low[h]);
      }
#pragma unroll
      for (int i = 0; i < rows; i += 2) {
        float a_high[2][2][2], a_low[2][2][2];
#pragma unroll
        for (int h = 0; h < 2; ++h) {
          read_a(a, i, k + 8 * h, a_high[h]);
          split(a_high[h], a_low[h]);
        }
        float d[mmas_across][4] = {};
        multiply(d, a_low, b_high);
        multiply(d, a_high, b_low);
        multiply(d, a_high, b_high);
#pragma unroll
        for (int e = 0; e < 4 * mmas_across; ++e) sum(i, e / 4, e % 4) += d[e / 4][e % 4];
      }
    }
  }

  /// Calls `visit(accumulator, other's accumulator)` for each accumulator.
  template <class Visit>
  __device__ void for_each(const WarpTile& other, Visit visit) {
#pragma unroll
    for (int i = 0; i < rows * vectors; ++i) {
#pragma unroll
      for (int e = 0; e < vector; ++e) visit(sums[i].values[e], other.sums[i].values[e]);
    }
  }

 private:
  static constexpr int a_pitch = Shape.a_pitch();
  static constexpr int b_pitch = Shape.b_pitch();
  static constexpr int warps_across = Shape.columns / Shape.warp_columns;
  static constexpr int mmas_per_vector = vector / 2;

  // Shared memory serves 16-byte loads twice as fast if every four lanes read only two addresses.
  // So where no MMA dictates the layout, bit 0 of the lane goes to t and bit 1 to g.
  static constexpr bool zigzag = Shape.uses_fma();
  static __device__ int g() {
    return zigzag ? threadIdx.x % 32 / 8 * 2 + threadIdx.x / 2 % 2 : threadIdx.x % 32 / 4;
  }
  static __device__ int t() {
    return zigzag ? threadIdx.x / 4 % 2 * 2 + threadIdx.x % 2 : threadIdx.x % 4;
  }

  static __device__ int top() { return threadIdx.x / 32 / warps_across * Shape.warp_rows; }
  static __device__ int left() { return threadIdx.x / 32 % warps_across * Shape.warp_columns; }

  template <class T>
  static __device__ T read(const Real* at) {
    return *reinterpret_cast<const T*>(at);
  }

  /// The accumulator that is element e of the j-th MMA of rows i and i + 1.
  __device__ Real& sum(int i, int j, int e) {
    return sums[(i + e / 2) * vectors + j / mmas_per_vector]
        .values[e % 2 * mmas_per_vector + j % mmas_per_vector];
  }

  /// Which of an MMA's eight values of k is a lane's i-th. Floats are read in pairs, since the TF32
  /// split moves them anyway. Doubles are read singly, straight into the instruction's registers.
  static __device__ int own_k(int i) {
    return sizeof(Real) == sizeof(float) ? threadIdx.x % 4 * 2 + i : threadIdx.x % 4 + 4 * i;
  }

  static __device__ void read_a(const Real* a, int i, int k, Real (&fragment)[2][2]) {
    if constexpr (Shape.transposes_a()) {
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const auto two = read<Vector<Real, 2>>(a + (k + own_k(e)) * a_pitch + row(i));
        fragment[e][0] = two.values[0];
        fragment[e][1] = two.values[1];
      }
    } else {
#pragma unroll
      for (int e = 0; e < 4; e += mmas_per_vector) {
        const auto some =
            read<Vector<Real, mmas_per_vector>>(a + row(i + e / 2) * a_pitch + k + own_k(e % 2));
#pragma unroll
        for (int j = 0; j < mmas_per_vector; ++j) fragment[e % 2 + j][e / 2] = some.values[j];
      }
    }
  }

  static __device__ void read_b(const Real* b, int k, Real (&fragments)[mmas_across][2]) {
    const Real* first = b + k * b_pitch + left() + threadIdx.x % 32 / 4 * mmas_per_vector;
#pragma unroll
    for (int i = 0; i < 2 * vectors; ++i) {
      const auto some =
          read<Vector<Real, mmas_per_vector>>(first + own_k(i % 2) * b_pitch + i / 2 * 4 * vector);
#pragma unroll
      for (int e = 0; e < mmas_per_vector; ++e)
        fragments[i / 2 * mmas_per_vector + e][i % 2] = some.values[e];
    }
  }

  template <int Count>
  static __device__ void split(float (&values)[Count][2], float (&low)[Count][2]) {
#pragma unroll
    for (int i = 0; i < 2 * Count; ++i) {
      const Tf32Parts parts(values[i / 2][i % 2]);
      values[i / 2][i % 2] = parts.high;
      low[i / 2][i % 2] = parts.low;
    }
  }

  static __device__ void multiply(float (&d)[mmas_across][4], const float (&a)[2][2][2],
                                  const float (&b)[2][mmas_across][2]) {
#pragma unroll
    for (int i = 0; i < 2 * mmas_across; ++i)
      ampere::mma(d[i % mmas_across], a[i / mmas_across], b[i / mmas_across][i % mmas_across]);
  }
};

}  // namespace ptxrt::ops::gemm

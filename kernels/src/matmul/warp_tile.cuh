// A warp's share of a tile of C, and the three ways of adding a slice's product to it.
//
// Lanes stand in eight rows g by four columns t. A lane holds every eighth row, or stack of rows,
// and of every 64 bytes of a row the t-th 16. The tensor cores give a lane two columns of each
// eight; since the order of B's columns is free, they are handed them so that these lie side by
// side.
#pragma once

#include "../ampere.cuh"
#include "output.cuh"
#include "tile_shapes.hpp"

namespace ptxrt::gemm {

/// x = high + low exactly, where high is x rounded to TF32's 11 bits.
struct Tf32Parts {
  float high, low;

  __device__ explicit Tf32Parts(float x)
      : high(__uint_as_float((__float_as_uint(x) + 0x1000U) & 0xFFFFE000U)), low(x - high) {}
};

template <class Real, TileShape Shape>
class WarpTile {
 public:
  static constexpr int run = 16 / sizeof(Real);
  static constexpr int rows = Shape.warp_rows / 8;
  static constexpr int runs = Shape.warp_columns / (4 * run);
  static constexpr int stack = !Shape.transposes_a() ? 1
                               : rows < run          ? rows
                                                     : run;       ///< Rows that touch.
  static constexpr int eights = Shape.warp_columns / 8;  ///< Products across the warp's columns.
  using Values = Run<Real, run>;

  Values sums[rows * runs] = {};  ///< Row by row.

  /// Where in the block's tile a lane's i-th row and j-th run lie.
  static __device__ int row(int i) { return top() + g() * stack + row_step(i); }
  static __device__ int column(int j) { return left() + (4 * j + t()) * run; }

  /// How far that row lies below the lane's first.
  static constexpr int row_step(int i) { return i / stack * 8 * stack + i % stack; }

  /// Adds a slice's product in the way that the shape's engine names.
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
    for (int k = 0; k < Shape.depth; ++k) {
      Run<Real, stack> of_a[rows / stack];
      Values of_b[runs];
#pragma unroll
      for (int i = 0; i < rows; i += stack) {
        of_a[i / stack] = read<Run<Real, stack>>(Shape.transposes_a() ? a + k * a_pitch + row(i)
                                                                      : a + row(i) * a_pitch + k);
      }
#pragma unroll
      for (int j = 0; j < runs; ++j) of_b[j] = read<Values>(b + k * b_pitch + column(j));
#pragma unroll
      for (int i = 0; i < rows; ++i) {
#pragma unroll
        for (int step = 0; step < runs * run; ++step) {
          // To and fro, so that each instruction reuses an operand of the one before.
          const int j = i % 2 == 0 ? step : runs * run - 1 - step;
          Real& sum = sums[i * runs + j / run].values[j % run];
          sum = fma(of_a[i / stack].values[i % stack], of_b[j / run].values[j % run], sum);
        }
      }
    }
  }

  /// Large tiles run against the power limit, and go 16 deep to pass their sums around half as
  /// often.
  __device__ void add_by_mma(const double* a, const double* b) {
    constexpr int steps = rows > 4 ? 2 : 1;
#pragma unroll
    for (int k = 0; k < Shape.depth; k += 8 * steps) {
      double of_b[steps][eights][2];
#pragma unroll
      for (int h = 0; h < steps; ++h) read_b(b, k + 8 * h, of_b[h]);
#pragma unroll
      for (int i = 0; i < rows; i += 2) {
        double of_a[steps][2][2];
#pragma unroll
        for (int h = 0; h < steps; ++h) read_a(a, i, k + 8 * h, of_a[h]);
#pragma unroll
        for (int j = 0; j < eights; ++j) {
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

  /// Three TF32 products. The tensor cores truncate as they add, so they sum only 16 values of k,
  /// the small cross terms first, and the FMA units add that to the total.
  __device__ void add_by_mma(const float* a, const float* b) {
#pragma unroll rows* eights >= 16 ? 1 : 2
    for (int k = 0; k < Shape.depth; k += 16) {
      float b_high[2][eights][2], b_low[2][eights][2];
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
        float d[eights][4] = {};
        multiply(d, a_low, b_high);
        multiply(d, a_high, b_low);
        multiply(d, a_high, b_high);
#pragma unroll
        for (int e = 0; e < 4 * eights; ++e) sum(i, e / 4, e % 4) += d[e / 4][e % 4];
      }
    }
  }

  /// Calls `visit(sum, other's sum)` for each.
  template <class Visit>
  __device__ void for_each(const WarpTile& other, Visit visit) {
#pragma unroll
    for (int i = 0; i < rows * runs; ++i) {
#pragma unroll
      for (int e = 0; e < run; ++e) visit(sums[i].values[e], other.sums[i].values[e]);
    }
  }

 private:
  static constexpr int a_pitch = Shape.a_pitch();
  static constexpr int b_pitch = Shape.b_pitch();
  static constexpr int warps_across = Shape.columns / Shape.warp_columns;
  static constexpr int shared_by = run / 2;  // products that fill one run

  // Shared memory serves 16-byte reads twice as fast if in each four lanes two and two agree. So
  // where no tensor core dictates otherwise, a lane's first bit goes to t and its second to g.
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

  /// Element e of the product of rows i and i + 1 with the j-th eight columns.
  __device__ Real& sum(int i, int j, int e) {
    return sums[(i + e / 2) * runs + j / shared_by].values[e % 2 * shared_by + j % shared_by];
  }

  /// Which of eight values of k is a lane's i-th. Floats are read in pairs, on their way to being
  /// split; doubles singly, straight into the registers that the instruction wants.
  static __device__ int own_k(int i) {
    return sizeof(Real) == sizeof(float) ? threadIdx.x % 4 * 2 + i : threadIdx.x % 4 + 4 * i;
  }

  static __device__ void read_a(const Real* a, int i, int k, Real (&fragment)[2][2]) {
    if constexpr (Shape.transposes_a()) {
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const auto two = read<Run<Real, 2>>(a + (k + own_k(e)) * a_pitch + row(i));
        fragment[e][0] = two.values[0];
        fragment[e][1] = two.values[1];
      }
    } else {
#pragma unroll
      for (int e = 0; e < 4; e += shared_by) {
        const auto some =
            read<Run<Real, shared_by>>(a + row(i + e / 2) * a_pitch + k + own_k(e % 2));
#pragma unroll
        for (int j = 0; j < shared_by; ++j) fragment[e % 2 + j][e / 2] = some.values[j];
      }
    }
  }

  static __device__ void read_b(const Real* b, int k, Real (&fragments)[eights][2]) {
    const Real* first = b + k * b_pitch + left() + threadIdx.x % 32 / 4 * shared_by;
#pragma unroll
    for (int i = 0; i < 2 * runs; ++i) {
      const auto some =
          read<Run<Real, shared_by>>(first + own_k(i % 2) * b_pitch + i / 2 * 4 * run);
#pragma unroll
      for (int e = 0; e < shared_by; ++e) fragments[i / 2 * shared_by + e][i % 2] = some.values[e];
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

  static __device__ void multiply(float (&d)[eights][4], const float (&a)[2][2][2],
                                  const float (&b)[2][eights][2]) {
#pragma unroll
    for (int i = 0; i < 2 * eights; ++i)
      ampere::mma(d[i % eights], a[i / eights], b[i / eights][i % eights]);
  }
};

}  // namespace ptxrt::gemm

// The accuracy of FP64 products from INT8 residues (Ozaki's second scheme), and its guard.
//
// Each line is scaled by a power of two, so that its 2-norm is under sqrt(P / 2) for the moduli's
// product P, and is rounded to integers. By Cauchy-Schwarz every element of the integer product is
// then under P / 2, so its residues determine it exactly. Rounding that integer to FP64 costs 2u at
// most. The only other error is the rounding of the inputs, by at most 1/2 each. In scaled units,
// with S = sum |a||b| for one element:
//
// - A value of 2^54 / k or more changes by at most k u / 4 of itself. All such changes together
//   add at most k u S / 2, whatever they are multiplied by.
// - A smaller value that changes at all is *faint*. With N faint values in a's line, they add at
//   most N max|b| / 2, and likewise for b. The guard requires that loss to be within 0.4 k u S.
//
// An element that passes is therefore within (0.9 k + 2) u S. The guard does not know S, but has
// two lower bounds: the element's own magnitude, and a product of magnitudes that are rounded down
// to seven bits, over one value of K in 16. There is no loss at all where the two lines' nonzero
// values lie in ranges that do not meet.
//
// An element that fails is recomputed in FP64. So is every element of a line that has an Inf or a
// NaN, or whose norm is beyond 2^400 or 2^-400; within that range no scaling overflows or
// underflows.
#pragma once

#include "layout.hpp"

namespace ptxrt::ops::int8 {

/// 2^exponent, for exponents from -1022 to 1023.
__device__ inline double power_of_two(int exponent) {
  return __hiloint2double((exponent + 1023) << 20, 0);
}

/// The exponent of a positive, normal value.
__device__ inline int exponent_of(double value) { return (__double2hiint(value) >> 20) - 1023; }

__device__ inline bool is_in_range(double sum_of_squares) {
  return sum_of_squares > 0x1p-800 && sum_of_squares < 0x1p800;
}

/// The scaled magnitude from which on a value is never faint.
__device__ inline double faint_limit(Size k) { return 0x1p54 / k; }

/// What one step of a line's sampled magnitudes is worth, as a power of two in scaled units. It is
/// at least 1, which keeps the guard's arithmetic within FP32's range.
__device__ inline int sample_exponent(const LineSummary& line, int level) {
  return exponent_of(fmax(line.largest_sample * power_of_two(line.exponents[level]), 64.0)) - 6;
}

/// A sum of sampled products, rounded down to a byte: five bits of exponent and three of mantissa.
__device__ inline unsigned compress_sample_sum(int sum) {
  return sum == 0 ? 0 : (__float_as_uint(__int2float_rz(sum)) >> 20) - (126 << 3);
}
__device__ inline float expand_sample_sum(unsigned byte) {
  return byte == 0 ? 0 : __uint_as_float((byte + (126 << 3)) << 20);
}

/// What the guard needs of a line, in scaled units.
struct GuardedLine {
  double unscale;
  float largest;  ///< With room for the rounding.
  float half_faint_count;
  float sample_unit;
  unsigned first_nonzero;
  unsigned end_nonzero;

  GuardedLine() = default;
  __device__ GuardedLine(const LineSummary& line, int level, unsigned faint_count)
      : unscale(power_of_two(-line.exponents[level])),
        largest(__double2float_ru(line.largest * power_of_two(line.exponents[level]) + 1)),
        half_faint_count(0.5F * faint_count),
        sample_unit(power_of_two(sample_exponent(line, level))),
        first_nonzero(line.first_nonzero),
        end_nonzero(line.end_nonzero) {}
};

/// Whether the scaled result `sum` of two lines is within the bound.
__device__ inline bool passes_guard(const GuardedLine& a, const GuardedLine& b, double sum,
                                    unsigned sample_byte, float k) {
  const float loss = a.half_faint_count * b.largest + b.half_faint_count * a.largest;
  if (isnan(loss)) return false;
  const float magnitude = fmaxf(fabsf(static_cast<float>(sum)),
                                expand_sample_sum(sample_byte) * a.sample_unit * b.sample_unit);
  return loss <= 0.4F * 0x1p-53F * k * magnitude || a.end_nonzero <= b.first_nonzero ||
         b.end_nonzero <= a.first_nonzero;
}

}  // namespace ptxrt::ops::int8

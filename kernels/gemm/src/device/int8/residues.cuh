// Integers to residues, and back.
#pragma once

#include "guard.cuh"

namespace ptxrt::ops::int8 {

/// The dot product of two words' bytes, plus `addend`. NVRTC 12.0 does not define __dp4a().
__device__ inline unsigned dp4a(unsigned a, unsigned b, unsigned addend) {
  asm("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(addend) : "r"(a), "r"(b), "r"(addend));
  return addend;
}

/// The residue of a value under 2^20 that is nearest to zero, in the result's low byte. As a float
/// the value is subnormal, so one multiplication divides it and rounds to an integer.
__device__ inline unsigned nearest_residue(unsigned value, const Modulus& modulus) {
  const unsigned quotient = __float_as_uint(__fmul_rn(__uint_as_float(value), modulus.reciprocal));
  return value - quotient * modulus.value;
}

/// With its sign bit flipped an integer is unsigned, and DP4A can weigh its bytes.
__device__ inline unsigned residue_of(int value, const Modulus& modulus) {
  return nearest_residue(dp4a(value ^ 0x80000000U, modulus.byte_weights[0], modulus.bias_32),
                         modulus);
}
__device__ inline unsigned residue_of(long long value, const Modulus& modulus) {
  const unsigned low = dp4a(static_cast<unsigned>(value), modulus.byte_weights[0], modulus.bias_64);
  const unsigned high = static_cast<unsigned>(value >> 32) ^ 0x80000000U;
  return nearest_residue(dp4a(high, modulus.byte_weights[1], low), modulus);
}

/// The low bytes of `value(first)` to `value(first + 3)`.
template <class Value>
__device__ inline unsigned pack_bytes(int first, Value value) {
  return __byte_perm(__byte_perm(value(first), value(first + 1), 0x40),
                     __byte_perm(value(first + 2), value(first + 3), 0x40), 0x5410);
}

/// The epilogue of an INT8 product. Stores eight accumulators of a thread as bytes: `sum(0)` to
/// `sum(7)` are group `group` of the thread's 64, in the layout of hopper::Accumulator.
template <class Sum>
__device__ inline void store_residues(unsigned char* tile, unsigned thread, int group,
                                      unsigned plane, const Modulus& modulus, Sum sum) {
  uint2& to = reinterpret_cast<uint2*>(tile)[group * reconstruct_threads + thread];
  const auto store = [&](auto byte) { to = {pack_bytes(0, byte), pack_bytes(4, byte)}; };
  if (plane == sample_plane) {
    store([&](int i) { return compress_sample_sum(sum(i)); });
  } else {
    store([&](int i) { return residue_of(sum(i), modulus); });
  }
}

/// The sum of the Chinese remainder theorem. Every limb stays an integer under 2^53, so it is
/// exact.
class RemainderSum {
 public:
  /// Adds byte `index` of `residues` times its weight.
  __device__ void add(unsigned residues, int index, const Limbs& weight) {
    const unsigned biased = __byte_perm(residues ^ 0x80808080U, 0, 0x4440 + index);
    add(__hiloint2double(0x43300000, biased) - (0x1p52 + 128), weight);
  }

  /// The integer nearest to zero that has the residues. It is exact if FP64 can hold it.
  __device__ double value(const Basis& basis) {
    add(-nearest_integer(limbs_[2], basis.top_reciprocal), basis.product);
    const double carry = nearest_integer(limbs_[0], 1 / limb);
    return fma(fma(limbs_[2], limb, limbs_[1] + carry), limb, fma(-carry, limb, limbs_[0]));
  }

 private:
  static constexpr double limb = 1LL << limb_bits;

  static __device__ double nearest_integer(double value, double factor) {
    return fma(value, factor, 0x1.8p52) - 0x1.8p52;
  }

  __device__ void add(double factor, const Limbs& weight) {
#pragma unroll
    for (int i = 0; i < 3; ++i) limbs_[i] = fma(factor, weight[i], limbs_[i]);
  }

  Limbs limbs_ = {};
};

}  // namespace ptxrt::ops::int8

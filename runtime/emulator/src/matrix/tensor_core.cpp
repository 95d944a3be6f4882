#include "matrix/tensor_core.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "arithmetic/float_modifiers.hpp"
#include "arithmetic/host.hpp"

namespace ptxrt::emulator {
namespace tensor_core {
namespace {

constexpr unsigned max_float_k = 64;

template <class T>
T element_at(const KVector& vector, unsigned k) {
  T value;
  std::memcpy(&value, vector.data() + k * sizeof value, sizeof value);
  return value;
}

// Integers.

std::int32_t integer_at(MatrixType type, const KVector& vector, unsigned k) {
  const unsigned bits = bits_of(type);
  const IntegerFormat format{static_cast<std::uint8_t>(bits),
                             type == MatrixType::s8 || type == MatrixType::s4};
  return static_cast<std::int32_t>(
      format.element(element_at<std::uint8_t>(vector, k * bits / 8), k % (8 / bits)));
}

void multiply_integers(const MatrixForm& form, const MatrixA& a, std::span<const KVector> b,
                       std::span<AccumulatorColumn> sums) {
  constexpr IntegerFormat s32{32, true};
  std::array<std::array<std::int32_t, tile_rows>, 256> left;
  for (unsigned k = 0; k < form.k; ++k) {
    for (unsigned row = 0; row < tile_rows; ++row)
      left[k][row] = integer_at(form.a, a.rows[row], k);
  }
  for (std::size_t column = 0; column < b.size(); ++column) {
    std::array<std::int32_t, tile_rows> dot{};
    for (unsigned k = 0; k < form.k; ++k) {
      const std::int32_t right = integer_at(form.b, b[column], k);
      for (unsigned row = 0; row < tile_rows; ++row)
        dot[row] += form.uses_xor ? left[k][row] ^ right : left[k][row] * right;
    }
    for (unsigned row = 0; row < tile_rows; ++row) {
      const Int128 sum = s32.value_of(sums[column][row]) + dot[row];
      sums[column][row] = form.saturates ? s32.clamped(sum) : static_cast<std::uint32_t>(sum);
    }
  }
}

// FP64, which is a chain of fused multiply-adds.

void fuse_doubles(unsigned k_count, const MatrixA& a, std::span<const KVector> b,
                  std::span<AccumulatorColumn> sums) {
  std::array<std::array<double, tile_rows>, sizeof(KVector) / sizeof(double)> left;
  for (unsigned k = 0; k < k_count; ++k) {
    for (unsigned row = 0; row < tile_rows; ++row)
      left[k][row] = element_at<double>(a.rows[row], k);
  }
  for (std::size_t column = 0; column < b.size(); ++column) {
    auto totals = std::bit_cast<std::array<double, tile_rows>>(sums[column]);
    for (unsigned k = 0; k < k_count; ++k) {
      const auto right = element_at<double>(b[column], k);
      for (unsigned row = 0; row < tile_rows; ++row)
        totals[row] = std::fma(left[k][row], right, totals[row]);
    }
    for (unsigned row = 0; row < tile_rows; ++row)
      sums[column][row] = to_bits(std::isnan(totals[row]) ? nan_from({}) : totals[row]);
  }
}

void multiply_doubles(const MatrixForm& form, const MatrixA& a, std::span<const KVector> b,
                      std::span<AccumulatorColumn> sums) {
  std::optional<HostRounding> rounding;
  if (form.rounding != Rounding::nearest_even) rounding.emplace(form.rounding);
  static const auto fuse = avx2_or_baseline<fuse_doubles>();
  fuse(form.k, a, b, sums);
}

// The narrow floating-point types.

/// A number as the core sees it. A subnormal has the least exponent, and a significand below 1.
/// The exponent is a float so that vectors of them have a maximum on any CPU.
struct Factor {
  float significand;  ///< Inf and NaN stand for themselves.
  float exponent;
};

constexpr float exponent_of_zero = -1000;

template <unsigned ExponentBits, unsigned FractionBits, bool HasInfinity = true>
Factor unpack(std::uint32_t bits) {
  constexpr std::uint32_t top = ones(ExponentBits);
  const std::uint32_t fraction = bits & ones(FractionBits);
  const std::uint32_t biased = bits >> FractionBits & top;
  const std::uint32_t sign = (bits >> (ExponentBits + FractionBits) & 1U) << 31U;
  const auto with_sign = [&](float size) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(size) | sign);
  };
  if (biased == top && (HasInfinity || fraction == ones(FractionBits))) [[unlikely]]
    return {with_sign(fraction == 0 ? HUGE_VALF : NAN), 0};
  const std::uint32_t whole = fraction | (biased != 0 ? 1U << FractionBits : 0);
  const int exponent = static_cast<int>(std::max(biased, 1U)) - static_cast<int>(top / 2);
  return {with_sign(static_cast<float>(whole) / (1U << FractionBits)),
          whole != 0 ? static_cast<float>(exponent) : exponent_of_zero};
}

FloatFormat sum_format(MatrixType type) {
  return type == MatrixType::f32 ? f32_format : f16_format;
}

void convert_sums(std::span<AccumulatorColumn> sums, MatrixType from, MatrixType to) {
  if (from == to) return;
  for (AccumulatorColumn& column : sums) {
    for (std::uint64_t& sum : column) sum = sum_format(to).rounded(sum_format(from).value_of(sum));
  }
}

Factor unpack_accumulator(MatrixType type, std::uint64_t bits) {
  const auto word = static_cast<std::uint32_t>(bits);
  return type == MatrixType::f32 ? unpack<8, 23>(word) : unpack<5, 10>(word);
}

/// A row of A or a column of B, in the order in which its products are summed.
struct Factors {
  std::array<Factor, max_float_k> at;
  bool is_finite;
};

/// The k of the i-th product.
unsigned k_of(const MatrixForm& form, unsigned i) {
  if (!form.widens_fp8) return i;
  const unsigned half = form.k / 2;
  const unsigned run = form.k == max_float_k ? 4 : 2;  // A sparse A has half of each run.
  return i % half / run * 2 * run + i / half * run + i % run;
}

template <class Bits, class Unpack>
void unpack_each(const MatrixForm& form, const KVector& vector, Factors& factors,
                 Unpack unpack_one) {
  factors.is_finite = true;
  for (unsigned i = 0; i < form.k; ++i) {
    factors.at[i] = unpack_one(element_at<Bits>(vector, k_of(form, i)));
    factors.is_finite &= std::isfinite(factors.at[i].significand);
  }
}

void unpack_vector(const MatrixForm& form, MatrixType type, const KVector& vector,
                   Factors& factors) {
  using std::uint16_t, std::uint32_t, std::uint8_t;
  if (type == MatrixType::f16)
    return unpack_each<uint16_t>(form, vector, factors,
                                 [](uint32_t x) { return unpack<5, 10>(x); });
  if (type == MatrixType::bf16)
    return unpack_each<uint16_t>(form, vector, factors, [](uint32_t x) { return unpack<8, 7>(x); });
  if (type == MatrixType::tf32)
    return unpack_each<uint32_t>(form, vector, factors,
                                 [](uint32_t x) { return unpack<8, 10>(x >> 13U); });
  if (type == MatrixType::e5m2)
    return unpack_each<uint8_t>(form, vector, factors, [](uint32_t x) { return unpack<5, 2>(x); });
  unpack_each<uint8_t>(form, vector, factors, [&](uint32_t x) {
    Factor factor = unpack<4, 3, false>(x);
    while (form.widens_fp8 && factor.significand != 0 && std::abs(factor.significand) < 1)
      factor = {2 * factor.significand, factor.exponent - 1};  // It is normal as an FP16.
    return factor;
  });
}

// Four rows at a time, in the vectors that every CPU has.
constexpr unsigned lanes = 4;
using FloatVector [[gnu::vector_size(lanes * sizeof(float))]] = float;
using IntVector [[gnu::vector_size(lanes * sizeof(float))]] = std::int32_t;

FloatVector larger(FloatVector a, FloatVector b) { return a > b ? a : b; }

/// A, unpacked, with its rows across the vectors' lanes.
class FloatTile {
 public:
  FloatTile(const MatrixForm& form, const MatrixA& a)
      : form_(form), absent_(a.absent), kept_bits_(is_fp8(form.a) && !form.widens_fp8 ? 13 : 25) {
    for (unsigned row = 0; row < tile_rows; ++row) {
      Factors factors;
      unpack_vector(form, form.a, a.rows[row], factors);
      is_finite_ = is_finite_ && factors.is_finite;
      for (unsigned i = 0; i < form.k; ++i) {
        significands_[row / lanes][i][row % lanes] =
            factors.at[i].significand * (form.negates ? -1.0F : 1.0F);
        exponents_[row / lanes][i][row % lanes] = factors.at[i].exponent;
      }
    }
  }

  /// Adds the products from `first` to `end` to a column.
  void add_block(const Factors& b, unsigned first, unsigned end, AccumulatorColumn& sums) const {
    for (unsigned group = 0; group < tile_rows / lanes; ++group) {
      std::array<Factor, lanes> c{};
      FloatVector top{};
      for (unsigned lane = 0; lane < lanes; ++lane) {
        c[lane] = unpack_accumulator(form_.d, sums[group * lanes + lane]);
        top[lane] = std::max(c[lane].exponent, least_alignment);
      }
      for (unsigned i = first; i < end; ++i)
        top = larger(top, exponents_[group][i] + b.at[i].exponent);
      const bool is_finite = is_finite_ && b.is_finite;
      const IntVector products = is_finite ? aligned_sum<true>(b, group, first, end, top)
                                           : aligned_sum<false>(b, group, first, end, top);
      for (unsigned lane = 0; lane < lanes; ++lane) {
        const unsigned row = group * lanes + lane;
        const float special =
            is_finite ? c[lane].significand : rough_sum(b, row, first, end, c[lane]);
        sums[row] = std::isfinite(special)
                        ? finish(products[lane], c[lane], static_cast<int>(top[lane]))
                        : sum_format(form_.d).rounded(special);
      }
    }
  }

 private:
  static constexpr float least_alignment = -133;

  /// The sum of the products in units of the last bit that is kept, each truncated toward zero.
  template <bool IsFinite>
  [[nodiscard]] IntVector aligned_sum(const Factors& b, unsigned group, unsigned first,
                                      unsigned end, FloatVector top) const {
    const FloatVector bias = static_cast<float>(127 + kept_bits_) - top;
    IntVector sum{};
    for (unsigned i = first; i < end; ++i) {
      const FloatVector biased =
          larger(exponents_[group][i] + b.at[i].exponent + bias, FloatVector{} + 64);
      const auto scale =
          std::bit_cast<FloatVector>(__builtin_convertvector(biased, IntVector) << 23);
      FloatVector product = significands_[group][i] * b.at[i].significand;
      if constexpr (!IsFinite) product = product * product < 16 ? product : FloatVector{};
      sum += __builtin_convertvector(product * scale, IntVector);
    }
    return sum;
  }

  /// A sum that is Inf or NaN exactly if the true one is for want of finite operands.
  [[nodiscard]] float rough_sum(const Factors& b, unsigned row, unsigned first, unsigned end,
                                Factor c) const {
    float sum = c.significand;
    for (unsigned i = first; i < end; ++i) {
      if ((absent_[row] >> (k_of(form_, i) * bits_of(form_.a) / 8) & 1U) == 0)
        sum += significands_[row / lanes][i][row % lanes] * b.at[i].significand;
    }
    return sum;
  }

  static double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(std::max(exponent + 1023, 0)) << 52U);
  }

  static std::uint64_t without_negative_zero(FloatFormat format, std::uint64_t bits) {
    return bits == format.sign() ? 0 : bits;
  }

  /// Adds the accumulator, and rounds the sum to the result's type.
  [[nodiscard]] std::uint64_t finish(std::int32_t products, Factor c, int top) const {
    const auto aligned_c = static_cast<std::int64_t>(
        c.significand * power_of_two(static_cast<int>(c.exponent) - top + kept_bits_));
    const double sum = static_cast<double>(products + aligned_c) * power_of_two(top - kept_bits_);
    if (form_.d == MatrixType::f16)
      return without_negative_zero(f16_format, f16_format.rounded(sum));
    const auto truncated = from_bits<double>(to_bits(sum) & ~ones(52 - std::min(kept_bits_, 23)));
    if (std::abs(truncated) >= 0x1p-126 || sum == 0) [[likely]]
      return to_bits(static_cast<float>(truncated));
    return without_negative_zero(f32_format, f32_format.rounded(sum, Rounding::toward_zero));
  }

  const MatrixForm& form_;
  const std::array<std::uint64_t, tile_rows>& absent_;
  int kept_bits_;  ///< Below the point of the largest exponent.
  bool is_finite_ = true;
  std::array<std::array<FloatVector, max_float_k>, tile_rows / lanes> significands_;
  std::array<std::array<FloatVector, max_float_k>, tile_rows / lanes> exponents_;
};

void multiply_floats(const MatrixForm& form, const MatrixA& a, std::span<const KVector> b,
                     std::span<AccumulatorColumn> sums) {
  const FloatTile tile(form, a);
  const unsigned block = form.widens_fp8 ? form.k / 2 : (form.block != 0 ? form.block : form.k);
  const FloatFormat format = sum_format(form.d);
  for (std::size_t column = 0; column < b.size(); ++column) {
    Factors right;
    unpack_vector(form, form.b, b[column], right);
    AccumulatorColumn from_zero{};
    AccumulatorColumn& totals = form.widens_fp8 ? from_zero : sums[column];
    for (unsigned first = 0; first < form.k; first += block)
      tile.add_block(right, first, first + block, totals);
    for (unsigned row = 0; row < tile_rows && form.widens_fp8; ++row) {
      std::uint64_t& sum = sums[column][row];
      sum = format.rounded(format.value_of(sum) + format.value_of(totals[row]));
    }
  }
}

}  // namespace
}  // namespace tensor_core

void multiply_accumulate(const MatrixForm& form, const MatrixA& a, std::span<const KVector> b,
                         std::span<AccumulatorColumn> sums) {
  if (form.d == MatrixType::s32) return tensor_core::multiply_integers(form, a, b, sums);
  if (form.d == MatrixType::f64) return tensor_core::multiply_doubles(form, a, b, sums);
  // If C and D differ, the core sums in FP32, and the conversions are instructions of their own.
  MatrixForm uniform = form;
  if (form.c != form.d) uniform.c = uniform.d = MatrixType::f32;
  tensor_core::convert_sums(sums, form.c, uniform.c);
  tensor_core::multiply_floats(uniform, a, b, sums);
  tensor_core::convert_sums(sums, uniform.d, form.d);
}

}  // namespace ptxrt::emulator

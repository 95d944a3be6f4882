#include "matrix/dot_product.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace ptxrt::matrix {
namespace {

/// What `values` can lose where the FP16 split gives many rows' chunks of 64 one scale: each
/// changes by at most 2^-19 of the smallest in its chunk that is not zero.
template <class T>
double shared_scale_loss(std::span<const T> values, std::span<const T> factors) {
  constexpr std::size_t chunk = 64;
  double loss = 0;
  for (std::size_t first = 0; first < values.size(); first += chunk) {
    double smallest = std::numeric_limits<T>::max();
    double weight = 0;
    for (std::size_t i = first; i < std::min(first + chunk, values.size()); ++i) {
      if (values[i] == 0) continue;
      smallest = std::min<double>(smallest, std::abs(values[i]));
      weight += std::abs(factors[i]);
    }
    loss += 0x1p-19 * smallest * weight;
  }
  return loss;
}

}  // namespace

/// A summation order. K is cut into slices, as in split-K and SUMMA, whose partial sums are added
/// in order. Within a slice, terms go round-robin to several accumulators, as in a GEMV kernel.
template <class T>
struct DotProduct<T>::SummationOrder {
  std::size_t slice_terms;
  std::size_t accumulators = 1;
  std::size_t first_slice_terms = slice_terms;
};

/// The rounding errors of one replay.
template <class T>
struct DotProduct<T>::Errors {
  /// The sum of the errors in each eighth of K. A bias often changes sign as the partial sum passes
  /// a power of two, and that cancellation would not repeat in a slightly different order.
  std::array<Wide, 8> drifts{};
  Wide squares = 0;

  void add(T& sum, Wide term, std::size_t segment) {
    const Wide unrounded = sum + term;
    sum = static_cast<T>(unrounded);
    const Wide error = sum - unrounded;
    drifts[segment] += error;
    squares += error * error;
  }

  [[nodiscard]] double drift() const {
    Wide total = 0;
    for (const Wide each : drifts) total += std::abs(each);
    return static_cast<double>(total);
  }
};

template <class T>
DotProduct<T>::DotProduct(std::span<const T> a, std::span<const T> b)
    : a_(a), b_(b), terms_(a.size()) {
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const Wide term = terms_[i] = Wide{a[i]} * b[i];
    sum_ += term;
    magnitude_ += std::abs(term);
    squares_ += term * term;
    if (std::abs(sum_) <= largest_partial_sum_) continue;
    largest_partial_sum_ = std::abs(sum_);
    terms_at_largest_ = i + 1;
  }
}

/// Whether T holds the sum of any subset of the terms, as it does for small integers.
template <class T>
bool DotProduct<T>::sums_are_exact() const {
  if (magnitude_ == 0) return true;
  const Wide scale =
      std::ldexp(Wide{1}, std::numeric_limits<T>::digits - 1 - std::ilogb(magnitude_));
  return std::ranges::all_of(terms_,
                             [&](Wide term) { return term * scale == std::trunc(term * scale); });
}

/// A bound on the error that FP32 emulation on tensor cores adds. It is the worst case, since
/// truncation is always biased, and it grows with K only as |a|.|b| does.
template <class T>
double DotProduct<T>::tensor_core_loss() const {
  if (!std::is_same_v<T, float>) return 0;  // FP64 tensor cores round as FMAs do
  struct OperandStats {
    double largest = 0x1p-112;  // the kernels scale a smaller maximum as if it were this large
    std::ptrdiff_t faint = 0;
    bool fits_fp16 = true;
  };
  const auto measure = [](std::span<const T> values) {
    OperandStats stats;
    for (const double value : values) {
      stats.largest = std::max(stats.largest, std::abs(value));
      stats.fits_fp16 = stats.fits_fp16 && std::abs(value) <= 2048 && value == std::trunc(value);
    }
    stats.faint = std::ranges::count_if(values, [&](double value) {
      return value != 0 && std::abs(value) < 0x1p-28 * stats.largest;
    });
    return stats;
  };
  const OperandStats a = measure(a_);
  const OperandStats b = measure(b_);
  if (a.fits_fp16 && b.fits_fp16 && magnitude_ < 0x1p24) return 0;

  // Splitting costs 8u, and each of a chunk's four steps truncates away up to 10u.
  const double unit = 0x1p-24 * static_cast<double>(magnitude_);
  // A faint value costs up to 2^-46 of the product of the operands' maxima, up to the limit at
  // which the kernels recompute the element.
  const auto k = static_cast<double>(terms_.size());
  const double faint_loss =
      0x1p-46 * a.largest * b.largest * static_cast<double>(a.faint + b.faint);
  return 48 * unit + shared_scale_loss(a_, b_) + shared_scale_loss(b_, a_) +
         std::min(faint_loss, 0.4 * k * unit);
}

template <class T>
typename DotProduct<T>::Errors DotProduct<T>::replay(const SummationOrder& order) const {
  Errors errors;
  const std::size_t k = terms_.size();
  const std::size_t segment_terms = k / errors.drifts.size() + 1;
  std::vector<T> sums(order.accumulators);
  T total = 0;
  std::size_t slice_end = std::min(k, order.first_slice_terms);
  for (std::size_t i = 0; i < k;) {
    const std::size_t segment = i / segment_terms;
    for (const std::size_t end = std::min(slice_end, (segment + 1) * segment_terms); i < end; ++i)
      errors.add(sums[i & (order.accumulators - 1)], terms_[i], segment);
    if (i < slice_end) continue;
    for (T& sum : sums) {
      errors.add(total, sum, segment);
      sum = 0;
    }
    slice_end = std::min(k, slice_end + order.slice_terms);
  }
  return errors;
}

template <class T>
double DotProduct<T>::tolerance(Arithmetic arithmetic, double enough) const {
  using Limits = std::numeric_limits<T>;
  constexpr double u = Limits::epsilon() / 2;
  const std::size_t k = terms_.size();
  // Covers underflow, and what the replays may miss by chance where few terms matter.
  double base = static_cast<double>(32 * u * std::sqrt(squares_)) +
                static_cast<double>(k + 16) * Limits::denorm_min();
  if (arithmetic == Arithmetic::tensor_cores) base += tensor_core_loss();
  if (base >= enough || sums_are_exact()) return base;
  base += static_cast<double>(8 * u * largest_partial_sum_);

  // A slice that starts at the largest partial sum has the largest partial sums of any slice.
  std::vector<SummationOrder> orders{
      {k}, {k, 1, terms_at_largest_}, {k / 4 + 1}, {k / 16 + 1}, {64}, {16}};
  for (std::size_t accumulators = 2; accumulators <= 256; accumulators *= 2) {
    orders.push_back({k, accumulators});
    orders.push_back({(k / 8 / accumulators + 1) * accumulators, accumulators});
  }
  double replayed = 0;
  double drift = 0;
  // Where the terms mostly share a sign, the tolerance stops halfway from the drift to a zero sum.
  const auto capped = [&] {
    const auto size = static_cast<double>(std::abs(sum_));
    const bool is_one_sided = 2 * std::abs(sum_) > magnitude_ && drift < size;
    return base + (is_one_sided ? std::min(replayed, (size + drift) / 2) : replayed);
  };
  for (const SummationOrder& order : orders) {
    const Errors errors = replay(order);
    if (!std::isfinite(errors.squares)) return std::numeric_limits<double>::infinity();
    // Twice the drift covers the orders between those that are tried. With the root of the squares,
    // the total is about eight standard deviations where the errors are unbiased.
    drift = std::max(drift, errors.drift());
    replayed =
        std::max(replayed, 2 * errors.drift() + 4 * static_cast<double>(std::sqrt(errors.squares)));
    if (capped() >= enough) break;
  }
  return capped();
}

template class DotProduct<float>;
template class DotProduct<double>;

}  // namespace ptxrt::matrix

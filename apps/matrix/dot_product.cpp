#include "matrix/dot_product.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace ptxrt::matrix {

/// K is cut into parts, as split-K and SUMMA do, and the parts' sums are added in order. Within a
/// part, terms go in turn to interleaved chains, as in the threads of a matrix-vector kernel.
template <class T>
struct DotProduct<T>::Order {
  std::size_t part_terms;
  std::size_t chains = 1;
  std::size_t first_part_terms = part_terms;
};

/// The rounding errors of one replay.
template <class T>
struct DotProduct<T>::Errors {
  /// Their sums over each eighth of K. A bias often changes sign as the partial sum passes a power
  /// of two, and such luck would not repeat in a slightly different order.
  std::array<Wide, 8> drifts{};
  Wide squares = 0;

  void add(T& sum, Wide term, std::size_t stretch) {
    const Wide unrounded = sum + term;
    sum = static_cast<T>(unrounded);
    const Wide error = sum - unrounded;
    drifts[stretch] += error;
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
    if (std::abs(sum_) <= peak_) continue;
    peak_ = std::abs(sum_);
    peak_terms_ = i + 1;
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

/// The worst case, since truncation is always biased; it does not grow with K beyond |a|.|b|.
template <class T>
double DotProduct<T>::tensor_core_loss() const {
  if (!std::is_same_v<T, float>) return 0;  // FP64 tensor cores round as FMAs do
  struct Line {
    double peak = 0x1p-86;  // the kernels scale no line by more than a peak of this size needs
    double total = 0;
    bool fits_fp16 = true;
  };
  const auto measure = [](std::span<const T> values) {
    Line line;
    for (const double value : values) {
      line.peak = std::max(line.peak, std::abs(value));
      line.total += std::abs(value);
      line.fits_fp16 = line.fits_fp16 && std::abs(value) <= 2048 && value == std::trunc(value);
    }
    return line;
  };
  const Line a = measure(a_);
  const Line b = measure(b_);
  if (a.fits_fp16 && b.fits_fp16 && magnitude_ < 0x1p24) return 0;

  // Splitting costs 8u, and each of a chunk's four steps truncates away up to 10u.
  const double unit = 0x1p-24 * static_cast<double>(magnitude_);
  // FP16 underflow costs a value 2^-39 of its line's peak, within what the kernels' guard allows.
  const double underflow = 0x1p-39 * (a.peak * b.total + b.peak * a.total);
  return 48 * unit + std::min(underflow, (static_cast<double>(terms_.size()) / 64 + 1) * unit);
}

template <class T>
typename DotProduct<T>::Errors DotProduct<T>::replay(const Order& order) const {
  Errors errors;
  const std::size_t k = terms_.size();
  const std::size_t stretch_terms = k / errors.drifts.size() + 1;
  std::vector<T> sums(order.chains);
  T total = 0;
  std::size_t part_end = std::min(k, order.first_part_terms);
  for (std::size_t i = 0; i < k;) {
    const std::size_t stretch = i / stretch_terms;
    for (const std::size_t end = std::min(part_end, (stretch + 1) * stretch_terms); i < end; ++i)
      errors.add(sums[i & (order.chains - 1)], terms_[i], stretch);
    if (i < part_end) continue;
    for (T& sum : sums) {
      errors.add(total, sum, stretch);
      sum = 0;
    }
    part_end = std::min(k, part_end + order.part_terms);
  }
  return errors;
}

template <class T>
double DotProduct<T>::tolerance(Arithmetic arithmetic, double enough) const {
  using Limits = std::numeric_limits<T>;
  constexpr double u = Limits::epsilon() / 2;
  const std::size_t k = terms_.size();
  // What the replays may miss by chance where few terms matter, and underflow.
  double base = static_cast<double>(32 * u * std::sqrt(squares_)) +
                static_cast<double>(k + 16) * Limits::denorm_min();
  if (arithmetic == Arithmetic::tensor_cores) base += tensor_core_loss();
  if (base >= enough || sums_are_exact()) return base;
  base += static_cast<double>(8 * u * peak_);

  // A part that starts at the peak has the largest partial sums that any part can have.
  std::vector<Order> orders{{k}, {k, 1, peak_terms_}, {k / 4 + 1}, {k / 16 + 1}, {64}, {16}};
  for (std::size_t chains = 2; chains <= 256; chains *= 2) {
    orders.push_back({k, chains});
    orders.push_back({(k / 8 / chains + 1) * chains, chains});
  }
  double replayed = 0;
  double drift = 0;
  // Where the terms mostly share a sign, the tolerance stops halfway from the drift to a zero sum.
  const auto capped = [&] {
    const auto size = static_cast<double>(std::abs(sum_));
    const bool is_one_sided = 2 * std::abs(sum_) > magnitude_ && drift < size;
    return base + (is_one_sided ? std::min(replayed, (size + drift) / 2) : replayed);
  };
  for (const Order& order : orders) {
    const Errors errors = replay(order);
    if (!std::isfinite(errors.squares)) return std::numeric_limits<double>::infinity();
    // Twice the drift covers the orders between those that are tried. With the second term, that
    // is about eight standard deviations where the errors are unbiased.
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

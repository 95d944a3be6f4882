// ProductVerifier: checks every element against the worst-case bound, and rechecks those whose
// error is large enough to be a missing term.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <tuple>

#include "matrix/parallel.hpp"
#include "matrix/verify.hpp"

namespace ptxrt::matrix {
namespace {

/// An element is rechecked if its error exceeds this fraction of its average term.
constexpr double recheck_threshold = 1.0 / 1024;

/// The budget of the recheck, in terms of all its elements together. At least 16 elements are
/// rechecked.
constexpr std::size_t recheck_budget_terms = std::size_t{1} << 24U;

/// The error as a fraction of its tolerance; infinite where only one side is a number.
template <class T>
double error_ratio(T actual, double expected, double tolerance) {
  constexpr double hopeless = std::numeric_limits<double>::infinity();
  if (std::isnan(actual) || std::isnan(expected)) {
    return std::isnan(actual) == std::isnan(expected) ? 0 : hopeless;
  }
  if (std::isinf(actual)) {
    const bool overflows = std::abs(expected) > std::numeric_limits<T>::max();
    return overflows && std::signbit(actual) == std::signbit(expected) ? 0 : hopeless;
  }
  const double error = std::abs(actual - expected);
  if (error == 0) return 0;
  return std::isfinite(error) && std::isfinite(tolerance) ? error / tolerance : hopeless;
}

/// Whether `value`, which a file may have rounded by `rounding`, could have been a float. Any
/// number of nine digits could, since some writers print a float with only the digits that it
/// needs.
bool may_be_float(double value, double rounding) {
  if (std::abs(value - static_cast<float>(value)) <= rounding) return true;
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.data(), &text.back(), value, std::chars_format::scientific, 8).ptr;
  double nine_digits = 0;
  std::from_chars(text.data(), end, nine_digits);
  return nine_digits == value;
}

}  // namespace

void Verdict::merge(const Verdict& other) {
  const auto position = [](const Mismatch& bad) {
    return std::tie(bad.product, bad.row, bad.column);
  };
  if (other.first_bad && (!first_bad || position(*other.first_bad) < position(*first_bad)))
    first_bad = other.first_bad;
  bad_count += other.bad_count;
  worst_ratio = std::max(worst_ratio, other.worst_ratio);
  inconclusive_count += other.inconclusive_count;
  is_sampled = is_sampled || other.is_sampled;
}

template <class T>
ProductVerifier<T>::ProductVerifier(const Matrix<T>& c, const Matrix<double>& expected,
                                    const Matrix<double>& magnitudes, std::size_t k,
                                    const std::optional<Digits>& digits)
    : c_(c), expected_(expected), magnitudes_(magnitudes), k_(k), digits_(digits) {
  for (std::size_t i = 0; i < c.values.size(); ++i) check_bound(i);
}

template <class T>
double ProductVerifier<T>::file_rounding(std::size_t index) const {
  return digits_ ? digits_->rounding(expected_.values[index]) : 0;
}

template <class T>
double ProductVerifier<T>::worst_case(std::size_t index) const {
  using Limits = std::numeric_limits<T>;
  const double magnitude = std::min(magnitudes_.values[index], std::numeric_limits<double>::max());
  return static_cast<double>(k_ + 16) * (Limits::epsilon() / 2 * magnitude + Limits::denorm_min());
}

template <class T>
double ProductVerifier<T>::average_term(std::size_t index) const {
  return magnitudes_.values[index] / static_cast<double>(std::max<std::size_t>(k_, 1));
}

template <class T>
bool ProductVerifier<T>::could_hide_term(std::size_t index, double error) const {
  return magnitudes_.values[index] != 0 && error >= average_term(index);
}

template <class T>
Verdict ProductVerifier<T>::verdict_on(std::size_t index, double ratio, double tolerance) const {
  if (ratio <= 1) return {.worst_ratio = ratio};
  const Mismatch bad{index / c_.columns, index % c_.columns, c_.values[index],
                     expected_.values[index], tolerance};
  return {.first_bad = bad, .bad_count = 1, .worst_ratio = ratio};
}

template <class T>
void ProductVerifier<T>::check_bound(std::size_t index) {
  const double written = file_rounding(index);
  const double tolerance = worst_case(index) + written;
  const double expected = expected_.values[index];
  const double ratio = error_ratio(c_.values[index], expected, tolerance);
  if (!(ratio <= 1)) return bound_verdict_.merge(verdict_on(index, ratio, tolerance));
  bound_verdict_.worst_ratio = std::max(bound_verdict_.worst_ratio, ratio);

  const double error = std::abs(c_.values[index] - expected);
  if (!std::isfinite(error) || !std::isfinite(magnitudes_.values[index])) return;
  if (error - written > recheck_threshold * average_term(index)) {
    // Unbiased rounding errors grow about as this scale does, on signed and on positive data.
    const double scale =
        magnitudes_.values[index] + std::sqrt(static_cast<double>(k_)) * std::abs(expected);
    add_suspect({(error - written) / scale, index});
  } else if (could_hide_term(index, written)) {
    ++bound_verdict_.inconclusive_count;
  }
}

template <class T>
void ProductVerifier<T>::add_suspect(Suspect suspect) {
  suspects_.push_back(suspect);
  std::ranges::push_heap(suspects_, std::greater{});
  if (suspects_.size() <= std::max<std::size_t>(recheck_budget_terms / (k_ + 64), 16)) return;

  std::ranges::pop_heap(suspects_, std::greater{});
  const std::size_t index = suspects_.back().index;
  suspects_.pop_back();
  bound_verdict_.is_sampled = true;
  const double error = std::abs(c_.values[index] - expected_.values[index]);
  if (could_hide_term(index, 2 * error)) ++bound_verdict_.inconclusive_count;
}

template <class T>
void ProductVerifier<T>::gather(const Matrix<T>& a, const Matrix<T>& b, std::size_t first) {
  if (rows_.rows != suspects_.size()) rows_ = columns_ = Matrix<T>(suspects_.size(), k_);
  for (std::size_t d = 0; d < suspects_.size(); ++d) {
    const std::size_t row = suspects_[d].index / c_.columns;
    const std::size_t column = suspects_[d].index % c_.columns;
    for (std::size_t i = 0; i < a.columns; ++i) {
      rows_(d, first + i) = a(row, i);
      columns_(d, first + i) = b(i, column);
    }
  }
}

/// C and the reference are each compared with the exact sum, so that neither's rounding excuses the
/// other. A reference with more digits than T has was not summed in T, and gets no such allowance.
template <class T>
Verdict ProductVerifier<T>::recheck(std::size_t suspect, Arithmetic arithmetic) const {
  const std::size_t index = suspects_[suspect].index;
  const DotProduct<T> dot(std::span(rows_.values).subspan(suspect * k_, k_),
                          std::span(columns_.values).subspan(suspect * k_, k_));
  const double expected = expected_.values[index];
  const double written = file_rounding(index);
  const auto error_of_c = static_cast<double>(std::abs(c_.values[index] - dot.exact()));
  const auto error_of_reference = static_cast<double>(std::abs(expected - dot.exact()));

  // A file's product may come from A and B as they were before they were rounded to T.
  const double from_inputs = digits_ ? std::numeric_limits<T>::epsilon() : 0;
  const double from_wider_sum =
      std::is_same_v<T, float> ? static_cast<double>(k_ + 16) * 0x1p-53 : 0;
  double reference_tolerance = written + (from_inputs + from_wider_sum) * magnitudes_.values[index];
  const bool may_be_summed_in_t = !std::is_same_v<T, float> || may_be_float(expected, written);
  const double to_explain =
      std::max(error_of_c, may_be_summed_in_t ? error_of_reference - reference_tolerance : 0);
  const double tolerance = std::min(dot.tolerance(arithmetic, 2 * to_explain), worst_case(index));
  if (may_be_summed_in_t) reference_tolerance += tolerance;

  const double ratio_of_c = error_of_c / tolerance;
  const double ratio_of_reference = error_of_reference / reference_tolerance;
  Verdict verdict = ratio_of_reference > ratio_of_c
                        ? verdict_on(index, ratio_of_reference, reference_tolerance)
                        : verdict_on(index, ratio_of_c, tolerance);
  if (verdict.first_bad) {
    verdict.first_bad->exact = static_cast<double>(dot.exact());
  } else if (could_hide_term(index, std::max(tolerance, reference_tolerance))) {
    verdict.inconclusive_count = 1;
  }
  return verdict;
}

template <class T>
Verdict ProductVerifier<T>::verdict(Arithmetic arithmetic) const {
  Verdict all = bound_verdict_;
  if (rows_.rows == 0) return all;
  const support::Activity activity("summing doubtful elements again", "", suspects_.size());
  std::vector<Verdict> verdicts(suspects_.size());
  parallel_for(suspects_.size(), 4, [&](std::size_t first, std::size_t end) {
    for (std::size_t d = first; d < end; ++d) verdicts[d] = recheck(d, arithmetic);
    activity.advance(end - first);
  });
  for (const Verdict& each : verdicts) all.merge(each);
  return all;
}

template class ProductVerifier<float>;
template class ProductVerifier<double>;

}  // namespace ptxrt::matrix

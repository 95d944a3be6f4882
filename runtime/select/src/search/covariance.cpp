#include "search/covariance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

class SquareMatrix {
 public:
  explicit SquareMatrix(std::size_t order) : order_(order), elements_(order * order) {}

  double* operator[](std::size_t row) { return &elements_[row * order_]; }

  /// The whole inverse of the positive definite matrix whose lower triangle this holds.
  [[nodiscard]] SquareMatrix inverse() const {
    SquareMatrix factor = *this;  // L, of the Cholesky factorisation
    SquareMatrix solved(order_);  // the transposed inverse of L
    for (std::size_t i = 0; i < order_; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        const double rest = factor[i][j] - dot(factor[i], factor[j], j);
        factor[i][j] = i == j ? std::sqrt(std::max(rest, 1e-9)) : rest / factor[j][j];
      }
      for (std::size_t j = 0; j <= i; ++j)
        solved[j][i] = ((i == j ? 1 : 0) - dot(factor[i] + j, solved[j] + j, i - j)) / factor[i][i];
    }
    SquareMatrix result(order_);
    for (std::size_t i = 0; i < order_; ++i) {
      for (std::size_t j = 0; j <= i; ++j)
        result[i][j] = result[j][i] = dot(solved[i] + i, solved[j] + i, order_ - i);
    }
    return result;
  }

  static double dot(const double* a, const double* b, std::size_t count) {
    return std::transform_reduce(a, a + count, b, 0.0);
  }

 private:
  std::size_t order_;
  std::vector<double> elements_;
};

/// The axis's values, if all are numbers.
std::optional<std::vector<double>> numbers_of(const Axis& axis) {
  std::vector<double> numbers;
  for (const auto& value : axis.values) {
    const auto number = support::parse_number<double>(value.value_or(""));
    if (!number || !(std::abs(*number) < 0x1p63)) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

/// Each number's place between the least and the greatest: logarithmic if all are positive, and
/// otherwise by rank.
std::vector<float> places_of(const std::vector<double>& numbers) {
  std::vector<double> sorted = numbers;
  std::ranges::sort(sorted);
  std::vector<float> places;
  for (const double number : numbers) {
    const auto rank =
        static_cast<double>(std::ranges::lower_bound(sorted, number) - sorted.begin());
    places.push_back(static_cast<float>(sorted.front() > 0 && sorted.back() > sorted.front()
                                            ? std::log(number / sorted.front()) /
                                                  std::log(sorted.back() / sorted.front())
                                            : rank / static_cast<double>(sorted.size() - 1)));
  }
  return places;
}

}  // namespace

double Covariance::Feature::distance(std::uint32_t a, std::uint32_t b) const {
  return std::min(1.0F, std::abs(coordinates[a] - coordinates[b]));
}

Covariance::Covariance(const std::vector<Axis>& axes) : features_(axes.size()) {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) add_features(axis, axes[axis]);
}

void Covariance::add_features(std::size_t axis, const Axis& values) {
  const std::size_t size = values.values.size();
  if (size < 2) return;
  const auto numbers = size > 2 ? numbers_of(values) : std::nullopt;
  std::vector<float> identities(size);
  std::iota(identities.begin(), identities.end(), 0.0F);
  features_[axis].push_back({std::move(identities), Weight(numbers ? 0.1 : 0.3)});
  if (!numbers) return;
  features_[axis].push_back({places_of(*numbers), Weight(0.6)});
  if (size <= 4) return;

  std::vector<float> is_power_of_two;
  for (const double number : *numbers) {
    const auto whole = static_cast<std::uint64_t>(std::abs(number));
    is_power_of_two.push_back(std::popcount(whole) <= 1 ? 1 : 0);
  }
  features_[axis].push_back({std::move(is_power_of_two), Weight(0.1)});
}

double Covariance::noise() const { return noise_.value; }

void Covariance::factors(std::size_t axis, std::uint32_t value, std::vector<float>& factors) const {
  factors.clear();
  if (features_[axis].empty()) return;
  for (std::uint32_t other = 0; other < features_[axis].front().coordinates.size(); ++other) {
    double sum = 0;
    for (const Feature& feature : features_[axis])
      sum += feature.weight.value * feature.distance(value, other);
    factors.push_back(static_cast<float>(std::exp(-sum)));
  }
}

double Covariance::between(const Point& a, const Point& b) const {
  double sum = 0;
  for (std::size_t axis = 0; axis < features_.size(); ++axis) {
    for (const Feature& feature : features_[axis])
      sum += feature.weight.value * feature.distance(a[axis], b[axis]);
  }
  return std::exp(-sum);
}

/// With K the covariance matrix, a = K^-1 scores, and the signal's variance s at its most likely
/// value, the log-likelihood changes with K by (a a' / s - K^-1) / 2.
void Covariance::find_gradients(std::span<const Point> points, std::span<const double> scores) {
  const std::size_t count = points.size();
  SquareMatrix covariances(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < i; ++j) covariances[i][j] = between(points[i], points[j]);
    covariances[i][i] = 1 + noise();
  }
  SquareMatrix inverse = covariances.inverse();
  std::vector<double> a(count);
  for (std::size_t i = 0; i < count; ++i)
    a[i] = SquareMatrix::dot(inverse[i], scores.data(), count);
  const double signal =
      SquareMatrix::dot(a.data(), scores.data(), count) / static_cast<double>(count) + 1e-12;

  for (std::size_t i = 0; i < count; ++i) {
    noise_.gradient += (a[i] * a[i] / signal - inverse[i][i]) / 2;
    for (std::size_t j = 0; j < i; ++j) {
      const double slope = (a[i] * a[j] / signal - inverse[i][j]) * covariances[i][j];
      for (std::size_t axis = 0; axis < features_.size(); ++axis) {
        for (Feature& feature : features_[axis])
          feature.weight.gradient -= slope * feature.distance(points[i][axis], points[j][axis]);
      }
    }
  }
}

void Covariance::climb(Weight& weight) const {
  constexpr double rate = 0.25;
  constexpr double memory = 0.8;
  const double gradient = weight.gradient * weight.value - std::log(weight.value / weight.prior);
  weight.mean_square = memory * weight.mean_square + (1 - memory) * gradient * gradient;
  const double scale = std::sqrt(weight.mean_square / (1 - std::pow(memory, steps_taken_)) + 0.01);
  weight.value *= std::exp(rate * gradient / scale);
  weight.gradient = 0;
}

void Covariance::fit(std::span<const Point> points, std::span<const double> scores, int steps) {
  for (int step = 0; step < steps; ++step) {
    find_gradients(points, scores);
    ++steps_taken_;
    climb(noise_);
    for (auto& features : features_) {
      for (Feature& feature : features) climb(feature.weight);
    }
  }
}

}  // namespace ptxrt::detail

#include "search/posterior.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ptxrt::detail {
namespace {

void add_multiple(std::vector<float>& sum, float factor, const std::vector<float>& row) {
  if (std::abs(factor) < 1e-12F) return;  // It would only make subnormals, which are slow.
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * row[i];
}

/// The mean of max(0, X), for a normal X.
float expected_excess(float mean, float deviation) {
  const float z = mean / deviation;
  if (z < -5) return 1e-9F * deviation / -z;  // Hopeless, but still in order.
  constexpr float root_half = std::numbers::sqrt2_v<float> / 2;
  const float density = root_half * std::numbers::inv_sqrtpi_v<float> * std::exp(-z * z / 2);
  return deviation * (z * std::erfc(-z * root_half) / 2 + density);
}

}  // namespace

Posterior::Posterior(Covariance covariance, std::vector<Point> points)
    : covariance_(std::move(covariance)),
      points_(std::move(points)),
      values_(points_.front().size()),
      variances_(points_.size(), 1) {
  for (std::size_t axis = 0; axis < values_.size(); ++axis) {
    for (const Point& point : points_) values_[axis].push_back(point[axis]);
  }
}

void Posterior::observe(std::size_t index) {
  std::vector<float> row(points_.size(), 1);
  std::vector<float> factors;
  for (std::size_t axis = 0; axis < values_.size(); ++axis) {
    covariance_.factors(axis, points_[index][axis], factors);
    if (factors.empty()) continue;
    for (std::size_t i = 0; i < row.size(); ++i) row[i] *= factors[values_[axis][i]];
  }
  for (const Observation& earlier : observed_) add_multiple(row, -earlier.row[index], earlier.row);

  const float pivot =
      std::sqrt(std::max(variances_[index], 0.0F) + static_cast<float>(covariance_.noise()));
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] /= pivot;
    variances_[i] -= row[i] * row[i];
  }
  observed_.push_back({index, pivot, std::move(row)});
}

std::vector<float> Posterior::predictions(std::span<const Bound> observed) const {
  std::vector<float> means(points_.size());
  for (std::size_t i = 0; i < observed.size(); ++i) {
    const auto& [index, pivot, row] = observed_[i];
    const float surprise = (static_cast<float>(observed[i].value) - means[index]) / pivot;
    if (observed[i].is_exact || surprise > 0) add_multiple(means, surprise, row);
  }
  return means;
}

std::vector<float> Posterior::expected_improvements(
    std::span<const std::optional<double>> scores) const {
  std::vector<float> means(points_.size());
  float sum_of_squares = 0;
  float count = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (!scores[i]) continue;
    const auto& [index, pivot, row] = observed_[i];
    const float surprise = (static_cast<float>(*scores[i]) - means[index]) / pivot;
    add_multiple(means, surprise, row);
    sum_of_squares += surprise * surprise;
    ++count;
  }
  const float signal = sum_of_squares / count + 1e-12F;
  const auto best = static_cast<float>(std::ranges::max(scores).value());
  std::vector<float> improvements(points_.size());
  for (std::size_t i = 0; i < means.size(); ++i) {
    improvements[i] =
        expected_excess(means[i] - best, std::sqrt(signal * std::max(variances_[i], 1e-6F)));
  }
  return improvements;
}

}  // namespace ptxrt::detail

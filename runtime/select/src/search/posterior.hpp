// A Gaussian process's predictions for a fixed list of variants. Each observation adds one row to
// a Cholesky factor, so it costs a pass over the list for each earlier one, and no new solve.
#pragma once

#include "search/covariance.hpp"

namespace ptxrt::detail {

class Posterior {
 public:
  Posterior(Covariance covariance, std::vector<Point> points);

  [[nodiscard]] const std::vector<Point>& points() const { return points_; }

  /// Notes that points()[index] is being measured, which narrows the predictions near it.
  void observe(std::size_t index);

  /// The expected improvement of each point on the best of the centred `scores`, which belong to
  /// the observations. One without a score is taken to come out as predicted.
  [[nodiscard]] std::vector<float> expected_improvements(
      std::span<const std::optional<double>> scores) const;

  struct Bound {
    double value;
    bool is_exact;  ///< If not, the true value is at least this.
  };

  /// The prediction for each point of another centred quantity, which varies as the scores do.
  [[nodiscard]] std::vector<float> predictions(std::span<const Bound> observed) const;

 private:
  struct Observation {
    std::size_t index;
    float pivot;
    std::vector<float> row;  ///< Of L^-1 K, where K has the covariances with every point.
  };

  Covariance covariance_;
  std::vector<Point> points_;
  std::vector<std::vector<std::uint32_t>> values_;  ///< points_, transposed.
  std::vector<float> variances_;
  std::vector<Observation> observed_;
};

}  // namespace ptxrt::detail

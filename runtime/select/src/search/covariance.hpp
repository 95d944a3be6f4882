// The covariance function of the Bayesian search: how alike the speeds of two variants should be.
//
// It is exp(-sum of weight * distance), over up to three distances for each parameter: how far
// apart the two values are on a logarithmic scale, whether they differ at all, and whether just one
// is a power of two. The weights are fitted to the trials, which tells the parameters that matter.
#pragma once

#include <span>

#include "search/point.hpp"

namespace ptxrt::detail {

class Covariance {
 public:
  explicit Covariance(const std::vector<Axis>& axes);

  /// The share of a score's variance that is noise.
  [[nodiscard]] double noise() const;

  /// The factor of the covariance for one axis, between `value` and each of the axis's values.
  void factors(std::size_t axis, std::uint32_t value, std::vector<float>& factors) const;

  /// Takes steps towards the most probable weights, given the centred `scores` of `points`.
  void fit(std::span<const Point> points, std::span<const double> scores, int steps);

 private:
  /// A parameter of the covariance, with a log-normal prior.
  struct Weight {
    explicit Weight(double expected) : prior(expected), value(expected) {}

    double prior;
    double value;
    double gradient = 0;     ///< Of the log-likelihood, by `value`.
    double mean_square = 0;  ///< Of the recent gradients, as in RMSProp.
  };

  /// A number for each value of an axis. Two values are as distant as their numbers, but at most 1.
  struct Feature {
    std::vector<float> coordinates;
    Weight weight;

    [[nodiscard]] double distance(std::uint32_t a, std::uint32_t b) const;
  };

  void add_features(std::size_t axis, const Axis& values);
  [[nodiscard]] double between(const Point& a, const Point& b) const;
  void find_gradients(std::span<const Point> points, std::span<const double> scores);
  void climb(Weight& weight) const;

  std::vector<std::vector<Feature>> features_;  ///< By axis.
  Weight noise_{0.02};
  int steps_taken_ = 0;
};

}  // namespace ptxrt::detail

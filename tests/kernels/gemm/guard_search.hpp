// A seeded search for data on which a kernel's guard lets an element exceed its bound.
#pragma once

#include <cmath>
#include <random>

#include "kernels/gemm/products.hpp"

namespace ptxrt::test {

/// A family of operands. Each value is a mantissa times a power of two, whose exponent has a part
/// for its row, a part for its k, and a random part. A few values are spikes far above the others.
struct Recipe {
  double row_spread;
  double inner_spread;  ///< B's exponents along k are the negatives of A's.
  double random_spread;
  double spike_height;
  double spike_share;
  double zero_share;
  double offset;
  double sign_share;
  double worst_mantissa_share;

  static constexpr std::array genes{
      &Recipe::row_spread,   &Recipe::inner_spread, &Recipe::random_spread,
      &Recipe::spike_height, &Recipe::spike_share,  &Recipe::zero_share,
      &Recipe::offset,       &Recipe::sign_share,   &Recipe::worst_mantissa_share};
};

template <Real T>
class Search {
 public:
  explicit Search(unsigned seed) : engine_(seed) {}

  /// Each gene is in [0, 1). Small values, which switch a feature off, are common.
  Recipe mutated(Recipe recipe, double share) {
    for (const auto gene : Recipe::genes) {
      if (draw() < share) recipe.*gene = draw() < 0.4 ? 0 : draw();
    }
    return recipe;
  }

  /// Spikes meet zeros in the other operand, so that they set scales without taking part.
  std::pair<Matrix<T>, Matrix<T>> operands(const Recipe& recipe, const MatmulShape& shape) {
    Matrix<T> a(shape.m, shape.k);
    Matrix<T> b(shape.k, shape.n);
    const auto a_rows = exponents(shape.m, 30 * recipe.row_spread);
    const auto b_columns = exponents(shape.n, 30 * recipe.row_spread);
    const auto inner = exponents(shape.k, 25 * recipe.inner_spread);
    for (std::size_t k = 0; k < shape.k; ++k) {
      const double role = draw() / (recipe.spike_share / 8);
      const double spike = (is_float ? 14 : 2) + 30 * recipe.spike_height;
      for (std::size_t i = 0; i < shape.m; ++i) {
        a(i, k) = role >= 1 && role < 2
                      ? 0
                      : value(recipe,
                              a_rows[i] + inner[k] + (role < 1 ? spike : 0) - 110 * recipe.offset);
      }
      for (std::size_t j = 0; j < shape.n; ++j)
        b(k, j) = role < 1 ? 0 : value(recipe, b_columns[j] - inner[k] + (role < 2 ? spike : 0));
    }
    return {a, b};
  }

  /// The largest `share(a, b)` in `steps` steps: random recipes, and then changes to the best.
  template <class Share>
  double climb(const MatmulShape& shape, int steps, Share share) {
    Recipe best{};
    double best_share = 0;
    for (int step = 0; step < steps; ++step) {
      const Recipe recipe = mutated(best, step < steps / 2 ? 1 : 0.2);
      const auto [a, b] = operands(recipe, shape);
      const double found = share(a, b);
      if (found > best_share) std::tie(best, best_share) = std::tie(recipe, found);
    }
    return best_share;
  }

 private:
  static constexpr bool is_float = sizeof(T) == sizeof(float);

  double draw() { return std::ldexp(static_cast<double>(engine_()), -32); }

  std::vector<double> exponents(std::size_t count, double spread) {
    std::vector<double> drawn(count);
    for (double& exponent : drawn) exponent = spread * (draw() - 0.5);
    return drawn;
  }

  /// The worst mantissas are just under a rounding boundary, so that all errors have one sign.
  T value(const Recipe& recipe, double exponent) {
    if (draw() < std::sqrt(recipe.zero_share)) return 0;
    const double mantissa =
        draw() < 2 * recipe.worst_mantissa_share
            ? 1 + std::ldexp(0.999, (is_float ? -11 : -41) - static_cast<int>(10 * draw()))
            : 1 + draw() + (is_float ? 0 : 0x1p-32 * draw());
    const double sign = draw() < recipe.sign_share / 2 ? -1 : 1;
    return static_cast<T>(
        sign *
        std::ldexp(mantissa, static_cast<int>(exponent - 40 * recipe.random_spread * draw())));
  }

  std::mt19937 engine_;
};

}  // namespace ptxrt::test

#include <algorithm>
#include <random>

#include "matrix/matrix.hpp"
#include "matrix/parallel.hpp"

namespace ptxrt::matrix {
namespace {

template <class T>
void fill_at_random(std::span<T> values, std::uint64_t seed, Distribution distribution) {
  std::mt19937_64 engine(seed);
  const auto fill = [&](auto draw, double least) {
    for (T& value : values) value = static_cast<T>(std::max(least, draw(engine)));
  };
  constexpr double lowest = std::numeric_limits<double>::lowest();
  if (distribution == Distribution::gaussian || distribution == Distribution::half_zero) {
    fill(std::normal_distribution<double>(), distribution == Distribution::half_zero ? 0 : lowest);
  } else {
    fill(std::uniform_real_distribution<double>(
             distribution == Distribution::signed_uniform ? -1 : 0, 1),
         lowest);
  }
}

}  // namespace

template <class T>
Matrix<T> random_matrix(std::size_t rows, std::size_t columns, std::uint64_t seed,
                        Distribution distribution) {
  Matrix<T> matrix(rows, columns);
  // Each block has a seed of its own, so the number of threads makes no difference.
  constexpr std::size_t block = std::size_t{1} << 20U;
  parallel_for(matrix.values.size(), block, [&](std::size_t first, std::size_t end) {
    fill_at_random(std::span(matrix.values).subspan(first, end - first), seed + (first << 12U),
                   distribution);
  });
  return matrix;
}

template Matrix<float> random_matrix(std::size_t, std::size_t, std::uint64_t, Distribution);
template Matrix<double> random_matrix(std::size_t, std::size_t, std::uint64_t, Distribution);

}  // namespace ptxrt::matrix

#include <random>

#include "matrix/matrix.hpp"

namespace ptxrt::matrix {

template <class T>
Matrix<T> random_matrix(std::size_t rows, std::size_t columns, std::uint64_t seed,
                        Distribution distribution) {
  Matrix<T> matrix(rows, columns);
  std::mt19937_64 engine(seed);
  const auto fill = [&](auto draw) {
    for (T& value : matrix.values) value = static_cast<T>(draw(engine));
  };
  if (distribution == Distribution::gaussian) {
    fill(std::normal_distribution<double>());
  } else {
    fill(std::uniform_real_distribution<double>(
        distribution == Distribution::signed_uniform ? -1 : 0, 1));
  }
  return matrix;
}

template Matrix<float> random_matrix(std::size_t, std::size_t, std::uint64_t, Distribution);
template Matrix<double> random_matrix(std::size_t, std::size_t, std::uint64_t, Distribution);

}  // namespace ptxrt::matrix

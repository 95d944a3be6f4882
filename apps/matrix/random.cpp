#include <algorithm>
#include <future>
#include <random>
#include <thread>

#include "matrix/matrix.hpp"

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
  const std::span values(matrix.values);
  const std::size_t threads = std::min<std::size_t>(
      std::max(1U, std::thread::hardware_concurrency()), values.size() / block + 1);
  std::vector<std::future<void>> work;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    work.push_back(std::async(std::launch::async, [=] {
      for (std::size_t first = thread * block; first < values.size(); first += threads * block) {
        fill_at_random(values.subspan(first, std::min(block, values.size() - first)),
                       seed + (first << 12U), distribution);
      }
    }));
  }
  work.clear();
  return matrix;
}

template Matrix<float> random_matrix(std::size_t, std::size_t, std::uint64_t, Distribution);
template Matrix<double> random_matrix(std::size_t, std::size_t, std::uint64_t, Distribution);

}  // namespace ptxrt::matrix

#include "matrix/symmetry.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "matrix/parallel.hpp"

namespace ptxrt::matrix {
namespace {

constexpr std::size_t block_rows = 32;

/// Visits the elements above the diagonal in a block of rows, in an order that keeps both them and
/// their transposes in the CPU's cache.
template <class Visit>
void for_each_pair(std::size_t first_row, std::size_t end_row, std::size_t n, Visit visit) {
  for (std::size_t j = first_row; j < n; ++j) {
    for (std::size_t i = first_row; i < std::min(end_row, j); ++i) visit(i, j);
  }
}

template <class T, class Choose>
void set_pairs(Matrix<T>& a, Choose choose) {
  parallel_for(a.rows, block_rows, [&](std::size_t first, std::size_t end) {
    for_each_pair(first, end, a.rows, [&](std::size_t i, std::size_t j) {
      a(i, j) = a(j, i) = choose(a(i, j), a(j, i));
    });
  });
}

}  // namespace

template <class T>
void mirror(Matrix<T>& a, Triangle from) {
  set_pairs(a, [from](T above, T below) { return from == Triangle::upper ? above : below; });
}

template <class T>
void symmetrise(Matrix<T>& a) {
  set_pairs(a, [](T above, T below) { return std::midpoint(above, below); });
}

template <class T>
std::optional<Asymmetry> find_asymmetry(const Matrix<T>& a, const Digits& digits) {
  const double slack = (8 + std::sqrt(a.rows)) * std::numeric_limits<T>::epsilon();
  std::optional<Asymmetry> worst;
  double worst_gap = 0;
  bool has_upper = false;
  bool has_lower = false;
  const auto compare = [&](std::size_t i, std::size_t j) {
    const double above = a(i, j);
    const double below = a(j, i);
    has_upper = has_upper || above != 0;
    has_lower = has_lower || below != 0;
    const double gap = std::abs(above - below);
    if (!(gap > worst_gap)) return;
    const double bound = std::sqrt(std::abs(a(i, i))) * std::sqrt(std::abs(a(j, j)));
    const double written = digits.rounding(above) + digits.rounding(below);
    if (gap <= slack * bound + std::min(written, 1e-5 * bound)) return;
    worst = {i, j, {}};
    worst_gap = gap;
  };
  for (std::size_t first = 0; first < a.rows; first += block_rows)
    for_each_pair(first, first + block_rows, a.rows, compare);
  if (worst && has_upper != has_lower)
    worst->stored = has_upper ? Triangle::upper : Triangle::lower;
  return worst;
}

template void mirror(Matrix<float>&, Triangle);
template void mirror(Matrix<double>&, Triangle);
template void symmetrise(Matrix<float>&);
template void symmetrise(Matrix<double>&);
template std::optional<Asymmetry> find_asymmetry(const Matrix<float>&, const Digits&);
template std::optional<Asymmetry> find_asymmetry(const Matrix<double>&, const Digits&);

}  // namespace ptxrt::matrix

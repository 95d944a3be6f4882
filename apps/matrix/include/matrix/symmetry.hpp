// Whether a square matrix is symmetric, and making it so.
#pragma once

#include <optional>

#include "matrix/files.hpp"

namespace ptxrt::matrix {

enum class Triangle { upper, lower };

/// Copies one triangle over the other.
template <class T>
void mirror(Matrix<T>& a, Triangle from);

/// Replaces a_ij and a_ji by their mean, so that a NaN in either is in both.
template <class T>
void symmetrise(Matrix<T>& a);

struct Asymmetry {
  std::size_t row;  ///< With `column`, the upper element of the pair that differs most; from 0.
  std::size_t column;
  std::optional<Triangle> stored;  ///< The only triangle with non-zeros, if there is just one.
};

/// Finds the least symmetric pair a_ij, a_ji; nullopt if all pairs agree within rounding. The
/// tolerance is the error of a sum in T of size sqrt(a_ii a_jj), plus that of the file's `digits`,
/// which count as at least six so that 0.5 and 0.6 differ. A NaN agrees with anything.
template <class T>
std::optional<Asymmetry> find_asymmetry(const Matrix<T>& a, const Digits& digits);

}  // namespace ptxrt::matrix

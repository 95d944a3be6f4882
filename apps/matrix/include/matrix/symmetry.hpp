// Whether a square matrix is symmetric, and making it so.
#pragma once

#include <optional>

#include "matrix/files.hpp"

namespace ptxrt::matrix {

enum class Triangle { upper, lower };

/// Copies one triangle over the other.
template <class T>
void mirror(Matrix<T>& a, Triangle from);

/// Gives both of each pair their mean, so that a NaN in either is in both.
template <class T>
void symmetrise(Matrix<T>& a);

struct Asymmetry {
  std::size_t row;  ///< The worst pair's element above the diagonal, from 0.
  std::size_t column;
  std::optional<Triangle> stored;  ///< Set if the other triangle is all zeros.
};

/// Nothing if each pair agrees within rounding: that of summing in T what bounds the pair, which is
/// sqrt(a_ii a_jj), and that of the file's `digits`, counted as six at least so that 0.5 and 0.6
/// differ. A NaN agrees with anything.
template <class T>
std::optional<Asymmetry> find_asymmetry(const Matrix<T>& a, const Digits& digits);

}  // namespace ptxrt::matrix

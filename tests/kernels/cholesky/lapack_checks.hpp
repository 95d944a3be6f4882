// Each routine of Lapack on small integers, where any order of operations is exact. All that a
// routine must not read or write holds junk. Unlike the tests, lapack_checks.cpp is optimised.
#pragma once

#include "factors.hpp"
#include "ptxrt/kernels/lapack.hpp"

namespace ptxrt::test {

enum class Layout {
  dense,
  gaps,      ///< Between rows and between matrices, at odd addresses.
  pointers,  ///< An array of pointers, to matrices with gaps in reverse order.
};
inline constexpr std::array layouts{Layout::dense, Layout::gaps, Layout::pointers};

template <Real T>
using Matrices = std::vector<Matrix<T>>;

/// Matrices of one size on the device, amid NaNs that must stay as they are.
template <Real T>
class DeviceBatch {
 public:
  DeviceBatch(const Context& context, const Matrices<T>& matrices, Layout layout = Layout::dense);

  [[nodiscard]] LapackMatrix<T> argument() const;
  [[nodiscard]] Matrices<T> download() const;

 private:
  [[nodiscard]] std::size_t start_of(std::size_t index) const;

  Layout layout_;
  std::size_t count_;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t pitch_;
  std::size_t stride_;
  Buffer<T> all_;
  Buffer<T*> pointers_;
};

/// The upper triangle of `upper`, as a routine leaves it in the triangle `uplo`. With `keep`, the
/// other triangle is junk.
template <Real T>
Matrix<T> stored(const Matrix<T>& upper, Uplo uplo, OtherTriangle other = OtherTriangle::keep);

/// Each runs the routine in both types, and expects the exact result.
void expect_exact_potrf(const Context& context, const PotrfShape& shape, Layout layout);
void expect_exact_potrs(const Context& context, const PotrsShape& shape, Layout layout);
void expect_exact_potri(const Context& context, const PotrfShape& shape, Layout layout);
void expect_exact_trsm(const Context& context, const TrsmShape& shape, Layout layout, double alpha);
void expect_exact_syrk(const Context& context, const SyrkShape& shape, Layout layout,
                       const SyrkCall& call);

}  // namespace ptxrt::test

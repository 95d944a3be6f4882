// The parsed options of `ptxrt matmul`.
#pragma once

#include <array>

#include "matrix/dot_product.hpp"
#include "numerical.hpp"
#include "ptxrt/kernels/matmul.hpp"
#include "table_flags.hpp"

namespace ptxrt::cli {

struct Dimensions {
  std::size_t rows = 0;
  std::size_t columns = 0;
};

struct MatmulRequest {
  std::array<std::string, 2> inputs{};  ///< The paths of A and B; empty for the built-in product.
  std::string expected{};
  std::string output{};
  std::string device{};
  bool in_double = false;
  MatmulOptions options{};
  TuningFlags tuning{};
  TableFlags tables{};

  /// Reads A if `which` is 0, and B if it is 1.
  template <Real T>
  [[nodiscard]] matrix::Matrix<T> read_input(std::size_t which) const {
    const std::string& path = inputs.at(which);
    if (!path.empty()) return matrix::read_matrix<T>(path, tables.for_file(path));
    return which == 0 ? matrix::random_matrix<T>(128, 64, 1) : matrix::random_matrix<T>(64, 192, 2);
  }

  [[nodiscard]] matrix::Matrix<double> read_expected(matrix::Digits& digits) const;

  /// These two throw an Error that names the files if the matrices' dimensions do not match.
  [[nodiscard]] MatmulShape shape_of(Dimensions a, Dimensions b) const;
  void require_expected_fits(const MatmulShape& shape, Dimensions dimensions) const;

  /// The name of the reference: the expected file, or "OpenBLAS".
  [[nodiscard]] std::string reference() const { return expected.empty() ? "OpenBLAS" : expected; }
};

/// The arithmetic that `kernel` may use, which sets the tolerance of the verification.
matrix::Arithmetic arithmetic_of(MatmulKernel kernel);

}  // namespace ptxrt::cli

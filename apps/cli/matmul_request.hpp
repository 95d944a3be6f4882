// What `ptxrt matmul` was asked to do.
#pragma once

#include <array>

#include "matrix/dot_product.hpp"
#include "numerical.hpp"
#include "ptxrt/kernels/matmul.hpp"
#include "table_flags.hpp"

namespace ptxrt::cli {

struct Sides {
  std::size_t rows = 0;
  std::size_t columns = 0;
};

struct MatmulRequest {
  std::array<std::string, 2> inputs{};  ///< A's file and B's; empty for the built-in product.
  std::string expected{};
  std::string output{};
  std::string device{};
  bool in_double = false;
  MatmulOptions options{};
  TuningFlags tuning{};
  TableFlags tables{};

  /// A for 0, and B for 1.
  template <Real T>
  [[nodiscard]] matrix::Matrix<T> read_input(std::size_t which) const {
    const std::string& path = inputs.at(which);
    if (!path.empty()) return matrix::read_matrix<T>(path, tables.for_file(path));
    return which == 0 ? matrix::random_matrix<T>(128, 64, 1) : matrix::random_matrix<T>(64, 192, 2);
  }

  [[nodiscard]] matrix::Matrix<double> read_expected(matrix::Digits& digits) const;

  /// Each throws an Error that names the files, unless the dimensions agree.
  [[nodiscard]] MatmulShape shape_of(Sides a, Sides b) const;
  void require_expected_fits(const MatmulShape& shape, Sides sides) const;

  /// What the product is compared with.
  [[nodiscard]] std::string reference() const { return expected.empty() ? "OpenBLAS" : expected; }
};

/// What the verdict must allow for in a product by `kernel`.
matrix::Arithmetic arithmetic_of(MatmulKernel kernel);

}  // namespace ptxrt::cli

// The parsed options of `ptxrt matmul`.
#pragma once

#include <array>

#include "matrix/dot_product.hpp"
#include "matrix_batch.hpp"
#include "numerical.hpp"
#include "ptxrt/kernels/matmul.hpp"
#include "table_flags.hpp"

namespace ptxrt::cli {

struct MatmulRequest {
  std::array<std::string, 2> inputs{};  ///< The paths of A and B; empty for the built-in product.
  std::string expected{};
  std::string output{};
  std::string device{};
  bool in_double = false;
  MatmulOptions options{};
  TuningFlags tuning{};
  TableFlags tables{};

  /// Reads A if `which` is 0, and B if it is 1. Only with `batch` may the file hold a batch; see
  /// ReadOptions.
  template <Real T>
  [[nodiscard]] matrix::Matrix<T> read_input(std::size_t which,
                                             std::optional<std::size_t>* batch = nullptr) const {
    const std::string& path = inputs.at(which);
    matrix::ReadOptions how = tables.for_file(path);
    how.batch = batch;
    if (!path.empty()) return matrix::read_matrix<T>(path, how);
    return which == 0 ? matrix::random_matrix<T>(128, 64, 1) : matrix::random_matrix<T>(64, 192, 2);
  }

  [[nodiscard]] matrix::Matrix<double> read_expected(
      matrix::Digits& digits, std::optional<std::size_t>* batch = nullptr) const;

  /// These three throw an Error that names the files if the matrices' dimensions do not match.
  [[nodiscard]] MatmulShape shape_of(Dimensions a, Dimensions b) const;
  [[nodiscard]] std::optional<std::size_t> batch_of(Dimensions a, Dimensions b) const;
  void require_expected_fits(const MatmulShape& shape, Dimensions dimensions,
                             std::optional<std::size_t> batch = {}) const;

  /// The name of the reference: the expected file, or "OpenBLAS".
  [[nodiscard]] std::string reference() const { return expected.empty() ? "OpenBLAS" : expected; }
};

/// The arithmetic that `kernel` may use, which sets the tolerance of the verification.
matrix::Arithmetic arithmetic_of(MatmulKernel kernel);

}  // namespace ptxrt::cli

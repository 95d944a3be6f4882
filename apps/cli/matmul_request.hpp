// What `ptxrt matmul` was asked to do.
#pragma once

#include <array>

#include "numerical.hpp"
#include "ptxrt/kernels/matmul.hpp"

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

  /// A for 0, and B for 1.
  template <Real T>
  [[nodiscard]] matrix::Matrix<T> read_input(std::size_t which) const {
    if (!inputs.at(which).empty()) return matrix::read_matrix<T>(inputs.at(which));
    return which == 0 ? matrix::random_matrix<T>(128, 64, 1) : matrix::random_matrix<T>(64, 192, 2);
  }

  /// Each throws an Error that names the files, unless the dimensions agree.
  [[nodiscard]] MatmulShape shape_of(Sides a, Sides b) const;
  void require_expected_fits(const MatmulShape& shape, Sides sides) const;

  /// What the product is compared with.
  [[nodiscard]] std::string reference() const { return expected.empty() ? "OpenBLAS" : expected; }
};

}  // namespace ptxrt::cli

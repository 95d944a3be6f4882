#include "matmul_request.hpp"

#include "support/format.hpp"

namespace ptxrt::cli {

matrix::Matrix<double> MatmulRequest::read_expected(matrix::Digits& digits) const {
  matrix::ReadOptions how = tables.for_file(expected);
  how.digits = &digits;
  return matrix::read_matrix<double>(expected, how);
}

MatmulShape MatmulRequest::shape_of(Dimensions a, Dimensions b) const {
  if (a.columns == b.rows) return {a.rows, b.columns, a.columns};
  throw Error(
      ErrorKind::input,
      support::format("the dimensions disagree: {} is {} x {}, so {} needs {} rows, but is {} x {}",
                      inputs[0], a.rows, a.columns, inputs[1], a.columns, b.rows, b.columns));
}

void MatmulRequest::require_expected_fits(const MatmulShape& shape, Dimensions dimensions) const {
  if (dimensions.rows == shape.m && dimensions.columns == shape.n) return;
  throw Error(ErrorKind::input,
              support::format("the dimensions disagree: the product is {} x {}, but {} is {} x {}",
                              shape.m, shape.n, expected, dimensions.rows, dimensions.columns));
}

matrix::Arithmetic arithmetic_of(MatmulKernel kernel) {
  const bool uses_only_fmas =
      kernel == MatmulKernel::naive || kernel == MatmulKernel::tiled || kernel == MatmulKernel::fma;
  return uses_only_fmas ? matrix::Arithmetic::fma : matrix::Arithmetic::tensor_cores;
}

}  // namespace ptxrt::cli

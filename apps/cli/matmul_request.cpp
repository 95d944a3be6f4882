#include "matmul_request.hpp"

#include "support/format.hpp"

namespace ptxrt::cli {

matrix::Matrix<double> MatmulRequest::read_expected(matrix::Digits& digits,
                                                    std::optional<std::size_t>* batch) const {
  matrix::ReadOptions how = tables.for_file(expected);
  how.digits = &digits;
  how.batch = batch;
  return matrix::read_matrix<double>(expected, how);
}

MatmulShape MatmulRequest::shape_of(Dimensions a, Dimensions b) const {
  if (a.columns == b.rows) return {a.rows, b.columns, a.columns};
  throw Error(
      ErrorKind::input,
      support::format("the dimensions disagree: {} is {} x {}, so {} needs {} rows, but is {} x {}",
                      inputs[0], a.rows, a.columns, inputs[1], a.columns, b.rows, b.columns));
}

std::optional<std::size_t> MatmulRequest::batch_of(Dimensions a, Dimensions b) const {
  const std::size_t of_a = a.batch.value_or(1);
  const std::size_t of_b = b.batch.value_or(1);
  if (of_a == of_b || of_a == 1 || of_b == 1) return std::max(a.batch, b.batch);
  throw Error(ErrorKind::input,
              support::format("the batches disagree: {} has {} matrices, but {} has {}", inputs[0],
                              of_a, inputs[1], of_b));
}

void MatmulRequest::require_expected_fits(const MatmulShape& shape, Dimensions dimensions,
                                          std::optional<std::size_t> batch) const {
  if (dimensions.rows == shape.m && dimensions.columns == shape.n &&
      dimensions.batch.value_or(1) == batch.value_or(1))
    return;
  const auto text = [](Dimensions of) {
    return (of.batch ? support::format("{} x ", *of.batch) : "") +
           support::format("{} x {}", of.rows, of.columns);
  };
  throw Error(ErrorKind::input,
              support::format("the dimensions disagree: the product is {}, but {} is {}",
                              text({shape.m, shape.n, batch}), expected, text(dimensions)));
}

matrix::Arithmetic arithmetic_of(MatmulKernel kernel) {
  const bool uses_only_fmas =
      kernel == MatmulKernel::naive || kernel == MatmulKernel::tiled || kernel == MatmulKernel::fma;
  return uses_only_fmas ? matrix::Arithmetic::fma : matrix::Arithmetic::tensor_cores;
}

}  // namespace ptxrt::cli

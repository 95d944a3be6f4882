#include "matmul_request.hpp"

#include "support/format.hpp"

namespace ptxrt::cli {

MatmulShape MatmulRequest::shape_of(Sides a, Sides b) const {
  if (a.columns == b.rows) return {a.rows, b.columns, a.columns};
  throw Error(
      ErrorKind::input,
      support::format("the dimensions disagree: {} is {} x {}, so {} needs {} rows, but is {} x {}",
                      inputs[0], a.rows, a.columns, inputs[1], a.columns, b.rows, b.columns));
}

void MatmulRequest::require_expected_fits(const MatmulShape& shape, Sides sides) const {
  if (sides.rows == shape.m && sides.columns == shape.n) return;
  throw Error(ErrorKind::input,
              support::format("the dimensions disagree: the product is {} x {}, but {} is {} x {}",
                              shape.m, shape.n, expected, sides.rows, sides.columns));
}

}  // namespace ptxrt::cli

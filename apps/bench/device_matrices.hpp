// The operands of the GEMM suites, which are made on the device, and the errors of their products.
#pragma once

#include "peers.hpp"

namespace ptxrt::bench {

/// What one operand looks like. g is a standard Gaussian, and other values are uniform in [-1, 1).
/// The diagonal of a matrix that is not square runs from corner to corner.
enum class Pattern {
  uniform,
  positive,        ///< Uniform in [0, 1).
  gaussian,        ///< g
  half_zero,       ///< max(g, 0)
  softmax,         ///< exp(4 g)
  lognormal,       ///< exp(3 g)
  band,            ///< exp(-(d / 40)²), at a distance d from the diagonal.
  lower,           ///< Zero above the diagonal.
  block_diagonal,  ///< Zero outside ten blocks.
  sparse,          ///< Zero but for 0.5% of the values.
  one_hot,         ///< A single 1 in each row.
  outliers,        ///< One column in 64 is 3000 times as large.
  wild_columns,    ///< The columns are scaled by powers of two from 2^-60 to 2^60.
  taming_rows,     ///< The rows are scaled by the reciprocals of those powers.
};

/// A batch of contiguous products on the device.
template <Real T>
struct DeviceProduct {
  MatmulShape shape;
  std::size_t batch;
  Buffer<T> a;
  Buffer<T> b;
};

struct ProductError {
  double relative;  ///< ‖C - exact‖ / ‖exact‖

  /// The largest error of an element, as a fraction of (k + 16) u |A||B| plus underflow.
  double bound_share;
};

class DeviceMatrices {
 public:
  explicit DeviceMatrices(const Context& context);

  template <Real T>
  [[nodiscard]] DeviceProduct<T> product(const MatmulShape& shape, std::size_t batch, Pattern a,
                                         Pattern b) const;

  /// FP32 results are compared with cuBLAS's FP64 product, over all of C.
  [[nodiscard]] std::vector<ProductError> errors(const DeviceProduct<float>& product,
                                                 const std::vector<View<float>>& results) const;

  /// FP64 results are compared with compensated sums, at 4096 elements spread over C.
  [[nodiscard]] std::vector<ProductError> errors(const DeviceProduct<double>& product,
                                                 const std::vector<View<double>>& results) const;

 private:
  Context context_;
  Module module_;
  Cublas cublas_;
};

}  // namespace ptxrt::bench

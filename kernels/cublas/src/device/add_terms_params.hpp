// The arguments of add_terms.cu. NVRTC reads this file too, so it includes nothing.
#pragma once

namespace ptxrt::cublas {

/// A block of `block_rows` x `block_columns` threads takes `thread_columns` times as many columns.
constexpr int block_rows = 64;
constexpr int block_columns = 4;
constexpr int thread_columns = 8;

/// The sizes of the column-major D, and the distances in D, C and the bias, in elements.
struct AddTermsParams {
  long long m;
  long long n;
  long long ldd;
  long long d_stride;
  long long ldc;
  long long c_stride;
  long long bias_stride;
  double beta;

  [[nodiscard]] constexpr long long row_tiles() const { return (m - 1) / block_rows + 1; }
  [[nodiscard]] constexpr long long column_tiles() const {
    return (n - 1) / block_columns / thread_columns + 1;
  }
};

}  // namespace ptxrt::cublas

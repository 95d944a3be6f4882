// D += beta C + bias after a product, for cuBLASLt's bias epilogue and its separate C. Either term
// is left out if its pointer is null. A thread takes one row of several columns, and loads all of
// them before its first store. Each term adds one rounding, as in a fused epilogue.
#include "add_terms_params.hpp"

using namespace ptxrt::cublas;

template <class Real>
__device__ void add_terms(Real* d, const Real* c, const Real* bias, const AddTermsParams& p) {
  const unsigned row_tiles = p.row_tiles();
  const unsigned column_tiles = p.column_tiles();
  // From the end of D, which the product wrote last and is still in L2.
  const unsigned block = gridDim.x - 1 - blockIdx.x;
  const long long row = static_cast<long long>(block % row_tiles) * block_rows + threadIdx.x;
  const long long column_tile = block / row_tiles % column_tiles;
  const long long first = (column_tile * block_columns + threadIdx.y) * thread_columns;
  const long long product = block / row_tiles / column_tiles;
  if (row >= p.m) return;

  Real* const own = d + product * p.d_stride + first * p.ldd + row;
  Real sums[thread_columns];
#pragma unroll
  for (int j = 0; j < thread_columns; ++j) {
    if (first + j >= p.n) continue;
    sums[j] = own[j * p.ldd];
    if (c != nullptr)
      sums[j] = fma(Real(p.beta), c[product * p.c_stride + (first + j) * p.ldc + row], sums[j]);
  }
  const Real added = bias != nullptr ? bias[product * p.bias_stride + row] : Real(-0.0);
#pragma unroll
  for (int j = 0; j < thread_columns; ++j) {
    if (first + j < p.n) own[j * p.ldd] = sums[j] + added;
  }
}

extern "C" __global__ void add_terms_f32(float* d, const float* c, const float* bias,
                                         const AddTermsParams params) {
  add_terms(d, c, bias, params);
}

extern "C" __global__ void add_terms_f64(double* d, const double* c, const double* bias,
                                         const AddTermsParams params) {
  add_terms(d, c, bias, params);
}

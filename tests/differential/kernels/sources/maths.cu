// The maths library in both precisions. Arguments are only scaled by powers of two or shifted, so
// that fusing cannot change them.
#include "common.cuh"

template <class T>
__device__ void put_elementary(Column<T>& column, T x) {
  column.put(sin(8 * x));
  column.put(cos(8 * x));
  column.put(tan(x));
  column.put(asin(x));
  column.put(acos(x));
  column.put(atan2(x, x - 2));
  column.put(exp(-32 * x));
  column.put(exp2(64 * x));
  column.put(expm1(x / 64));
  column.put(log(x));
  column.put(log2(x));
  column.put(log10(x));
  column.put(log1p(x));
  column.put(pow(x + 1, 16 * x));
  column.put(sinh(4 * x));
  column.put(tanh(2 * x));
}

template <class T>
__device__ void put_special(Column<T>& column, T x) {
  column.put(asinh(x));
  column.put(cbrt(-x));
  column.put(hypot(x, x + 1));
  column.put(fmod(1024 * x, T{0.7}));
  column.put(erf(2 * x));
  column.put(erfc(4 * x));
  column.put(tgamma(8 * x));
  column.put(lgamma(8 * x + 4));
}

template <class T>
__device__ void put_all(T* table, T x) {
  Column column(table);
  put_elementary(column, x);
  put_special(column, x);
}

__global__ void maths(const double* values, float* singles, double* doubles) {
  put_all(singles, static_cast<float>(values[thread_index()]));
  put_all(doubles, values[thread_index()]);
}

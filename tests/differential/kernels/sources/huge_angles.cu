// Angles up to the largest exponents, which the library reduces with a table and local memory.
#include "common.cuh"

template <class T>
__device__ void put_ratios(Column<T> column, T angle) {
  column.put(sin(angle));
  column.put(cos(-angle));
  column.put(tan(angle));
}

__global__ void huge_angles(const double* fractions, float* singles, double* doubles) {
  const int i = thread_index();
  put_ratios(Column(singles), ldexpf(static_cast<float>(fractions[i]), 2 * i));
  put_ratios(Column(doubles), ldexp(fractions[i], 16 * i));
}

// Encloses sqrt(x * x + x) / 3 by rounding down and up, and converts with each rounding.
#include "common.cuh"

__device__ void put_singles(Column<float> column, double x) {
  const float low = __double2float_rd(x);
  const float high = __double2float_ru(x);
  column.put(__fdiv_rd(__fsqrt_rd(__fmaf_rd(low, low, low)), 3));
  column.put(__fdiv_ru(__fsqrt_ru(__fadd_ru(__fmul_ru(high, high), high)), 3));
  column.put(sqrtf(low * low + low) / 3);
  column.put(__frcp_rz(-low));
  column.put(__saturatef(low * 0.2F - 0.3F));
  column.put(low * 1e-20F * 1e-21F);  // subnormal
}

__device__ void put_doubles(Column<double> column, double x) {
  column.put(__ddiv_rd(__dsqrt_rd(__fma_rd(x, x, x)), 3));
  column.put(__ddiv_ru(__dsqrt_ru(__dadd_ru(__dmul_ru(x, x), x)), 3));
  column.put(sqrt(x * x + x) / 3);
  column.put(__drcp_rz(-x));
  column.put(floor(-x) + 16 * ceil(x) + 256 * rint(x) + 4096 * trunc(-x));
  column.put(__ll2double_rz(__double_as_longlong(x)));
}

__device__ void put_integers(Column<int> column, double x) {
  const auto centred = static_cast<float>(x * 100 - 450);
  column.put(__float2int_rd(centred));
  column.put(__float2int_ru(centred));
  column.put(__float2int_rn(centred * 1e7F));  // saturates
  column.put(__float2uint_rz(centred));
  column.put(__double2ll_rn(x * 1e15) % 1000003);
  column.put(__float_as_int(__int2float_ru(__double2loint(x))));
}

__global__ void intervals(const double* values, float* singles, double* doubles, int* integers) {
  const double x = values[thread_index()];
  put_singles(Column(singles), x);
  put_doubles(Column(doubles), x);
  put_integers(Column(integers), x);
}

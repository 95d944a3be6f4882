// Half precision, single and paired. The _rn forms keep ptxas from fusing a product with a sum.
#include <cuda_fp16.h>

#include "common.cuh"

__global__ void half_arithmetic(const float2* values, float* results, __half2* totals) {
  Column column(results);
  const float2 value = values[thread_index()];
  const __half2 pair = __float22half2_rn(value);
  const __half a = __float2half_rz(value.x);
  const __half b = __float2half_ru(value.y);
  column.put(__half2float(__hadd_rn(__hmul_rn(a, b), a)));
  column.put(__half2float(__hfma_sat(a, b, __habs(a))));
  column.put(__half2float(__hlt(a, b) ? __hneg(a) : __hmin(a, hfloor(b))));
  column.put(__half2float(__hmul_rn(a, __float2half(1e-5F))));  // subnormal
  column.put(__half2int_rn(b) + __half2float(__int2half_rd(thread_index() * 77)));

  __half2 horner = pair;
  for (int i = 1; i <= 4; ++i) horner = __hfma2(horner, pair, __float2half2_rn(0.3F * i));
  column.put(__low2float(horner));
  column.put(__high2float(horner));
  const __half2 other = __shfl_xor_sync(all_lanes, __lowhigh2highlow(pair), 1);
  column.put(__low2float(__hfma2_relu(pair, other, pair)));
  column.put(__high2float(__hmax2(__hsub2_rn(pair, other), other)));
  column.put(__low2float(__hge2(pair, other)) + 2 * __high2float(__hge2(pair, other)));

  // Small integers add up exactly, in any order.
  atomicAdd(&totals[thread_index() % 4], h2rint(pair));
}

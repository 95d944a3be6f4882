// bfloat16, single and paired. The _rn forms keep ptxas from fusing a product with a sum.
#include <cuda_bf16.h>

#include "common.cuh"

__global__ void bfloat_arithmetic(const float2* values, float* results) {
  Column column(results);
  const float2 value = values[thread_index()];
  const __nv_bfloat162 pair = __float22bfloat162_rn(value);
  const __nv_bfloat16 a = __float2bfloat16_rz(value.x);
  const __nv_bfloat16 b = __float2bfloat16(value.y);
  column.put(__bfloat162float(__hadd_rn(__hmul_rn(a, b), a)));
  column.put(__bfloat162float(__hfma_relu(a, b, __habs(a))));
  column.put(__bfloat162float(__hgt(a, b) ? __hneg(a) : __hmax(a, b)));
  column.put(__bfloat162int_rd(b) + __bfloat162float(__int2bfloat16_rn(thread_index() * 77)));

  __nv_bfloat162 horner = pair;
  for (int i = 1; i <= 4; ++i) horner = __hfma2(horner, pair, __float2bfloat162_rn(0.3F * i));
  column.put(__low2float(horner));
  column.put(__high2float(horner));
  const __nv_bfloat162 other = __shfl_xor_sync(all_lanes, __lowhigh2highlow(pair), 1);
  column.put(__low2float(__hsub2_rn(pair, other)));
  column.put(__high2float(__hmin2(__hneg2(pair), other)));
}

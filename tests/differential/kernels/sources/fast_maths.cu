// The intrinsics that become the hardware's approximate instructions.
#include "common.cuh"

__global__ void fast_maths(const float* values, float* results) {
  Column column(results);
  const float x = values[thread_index()];
  column.put(__sinf(2 * x));
  column.put(__cosf(2 * x));
  column.put(__expf(-2 * x));
  column.put(__exp10f(x));
  column.put(__logf(x));
  column.put(__powf(x + 1, x));
  column.put(__fdividef(x, x + 1));
  column.put(rsqrtf(x));
}

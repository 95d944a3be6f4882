// Functions that are not inlined: structs in and out, narrow arguments, references, and a barrier.
#include "common.cuh"

struct Quaternion {
  float w, x, y, z;
};

struct Summary {
  double norm;
  int largest;
  short signs;
  signed char low, high;
};

__device__ __noinline__ Quaternion multiply(Quaternion a, Quaternion b) {
  return {
      a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
      a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x, a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
}

__device__ __noinline__ signed char quantise(float value, short scale, bool negate) {
  return static_cast<signed char>(static_cast<int>(negate ? -value : value) * scale);
}

__device__ __noinline__ Summary summarise(Quaternion q, int& calls_made) {
  const float parts[] = {q.w, q.x, q.y, q.z};
  Summary summary{0, 0, 0, quantise(q.w, -3, false), quantise(q.z, 5, q.x < 0)};
  for (int i = 0; i < 4; ++i) {
    summary.norm += static_cast<double>(parts[i]) * parts[i];
    summary.signs = 2 * summary.signs - (parts[i] < 0);
    if (parts[i] > parts[summary.largest]) summary.largest = i;
  }
  ++calls_made;
  return summary;
}

__device__ __noinline__ Quaternion from_neighbour(Quaternion mine) {
  __shared__ Quaternion all[32];
  all[threadIdx.x] = mine;
  __syncthreads();
  return all[(threadIdx.x + 1) % 32];
}

__global__ void calls(const Quaternion* rotations, double* results) {
  Column column(results);
  const Quaternion mine = rotations[thread_index()];
  const Quaternion product = multiply(mine, from_neighbour(mine));
  int calls_made = 0;
  Summary summary = summarise(product, calls_made);
  if (summary.largest % 2 == 0) summary = summarise(multiply(product, mine), calls_made);
  column.put(summary.norm);
  column.put(summary.largest * 100 + summary.signs);
  column.put(summary.low);
  column.put(summary.high);
  column.put(calls_made);
}

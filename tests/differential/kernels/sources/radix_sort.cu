// A stable sort across blocks, four bits a pass. Each pass reads the row that the last one wrote.
#include "common.cuh"

constexpr unsigned radix = 16;

__device__ unsigned key_for(int pass, const unsigned* keys, const unsigned* passes) {
  return (pass == 0 ? keys : passes + (pass - 1) * thread_count())[thread_index()];
}

__device__ unsigned digit_of(unsigned key, int pass) { return (key >> (4 * pass)) % radix; }

__global__ void count_digits(int pass, const unsigned* keys, unsigned* counts, unsigned* passes) {
  __shared__ unsigned tally[radix];
  if (threadIdx.x < radix) tally[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&tally[digit_of(key_for(pass, keys, passes), pass)], 1);
  __syncthreads();
  if (threadIdx.x < radix) counts[threadIdx.x * gridDim.x + blockIdx.x] = tally[threadIdx.x];
}

__global__ void scatter(int pass, const unsigned* keys, const unsigned* counts, unsigned* passes) {
  __shared__ unsigned char digits[64];
  const unsigned key = key_for(pass, keys, passes);
  const unsigned digit = digit_of(key, pass);
  digits[threadIdx.x] = digit;
  __syncthreads();
  unsigned place = 0;
  for (unsigned i = 0; i < digit * gridDim.x + blockIdx.x; ++i) place += counts[i];
  for (unsigned i = 0; i < threadIdx.x; ++i) place += digits[i] == digit;
  passes[pass * thread_count() + place] = key;
}

// The softened gravity of all bodies on each, a tile at a time. A body's w is its mass.
#include "common.cuh"

__device__ void add_pull(float3& pull, float4 on, float4 from) {
  const float3 d{from.x - on.x, from.y - on.y, from.z - on.z};
  const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 1);
  const float strength = from.w * inverse * inverse * inverse;
  pull = {pull.x + d.x * strength, pull.y + d.y * strength, pull.z + d.z * strength};
}

__global__ void nbody(const float4* bodies, float3* pulls) {
  __shared__ float4 tile[32];
  const float4 self = bodies[thread_index()];
  float3 pull{0, 0, 0};
  for (unsigned first = 0; first < thread_count(); first += blockDim.x) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (const float4& body : tile) add_pull(pull, self, body);
    __syncthreads();
  }
  pulls[thread_index()] = pull;
}

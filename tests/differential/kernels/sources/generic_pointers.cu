// One instruction reaches shared, local, global or constant memory, differently for each lane.
#include "common.cuh"

__constant__ unsigned fixed[4] = {3, 141, 59, 2653};

__device__ __noinline__ void running_sums(unsigned* to, const unsigned* from) {
  unsigned sum = 0;
  for (int i = 0; i < 4; ++i) to[i] = sum += from[i];
}

__device__ __noinline__ unsigned space_of(const void* pointer) {
  return __isShared(pointer) + 2 * __isLocal(pointer) + 4 * __isGlobal(pointer);
}

__global__ void generic_pointers(const unsigned* values, unsigned* spare, unsigned* results) {
  __shared__ unsigned shared[32][4];
  unsigned local[4];
  Column column(results);
  const unsigned* mine = values + 4 * thread_index();
  unsigned* const places[] = {shared[threadIdx.x], local, spare + 4 * thread_index()};
  unsigned* const first = places[mine[0] % 3];
  unsigned* const second = places[(mine[0] % 3 + 1) % 3];

  running_sums(first, mine[1] % 4 == 0 ? fixed : mine);
  running_sums(second, first);
  column.put(first[mine[2] % 4]);
  column.put(second[3]);
  column.put(space_of(first) * 8 + space_of(second));
}

// Every atomic operation, in shared and in global memory, used so that order does not matter.
#include "common.cuh"

struct Cells {
  unsigned add, subtract, minimum, maximum, increment, decrement, both, either, differ, product;
  int signed_minimum, signed_maximum;
  unsigned exchanged, handed_on, tickets;
  unsigned short halves[2];
  U64 wide_add, wide_maximum, wide_either, wide_differ, wide_exchanged, wide_handed_on,
      wide_swapped;
  long long wide_minimum;
};

template <class T, class Update>
__device__ void update_by_swapping(T* cell, Update update) {
  T expected = 0;
  for (T found; (found = atomicCAS(cell, expected, update(expected))) != expected;)
    expected = found;
}

__device__ void apply_narrow(Cells& cells, unsigned value) {
  atomicAdd(&cells.add, value);
  atomicSub(&cells.subtract, value);
  atomicMin(&cells.minimum, value);
  atomicMax(&cells.maximum, value);
  atomicInc(&cells.increment, 36);
  atomicDec(&cells.decrement, 40);
  atomicAnd(&cells.both, ~(1U << value % 11 * 2));
  atomicOr(&cells.either, 1U << value % 10 * 3);
  atomicXor(&cells.differ, value);
  atomicMin(&cells.signed_minimum, static_cast<int>(value));
  atomicMax(&cells.signed_maximum, static_cast<int>(value));
  const unsigned ticket = atomicAdd(&cells.tickets, 1);
  atomicAdd(&cells.handed_on, ticket * ticket + atomicExch(&cells.exchanged, value));
  if (threadIdx.x % 8 != 0) return;
  update_by_swapping(&cells.product, [=](unsigned old) { return old * (value | 1); });
  update_by_swapping(&cells.halves[value % 2],
                     [=](unsigned short old) -> unsigned short { return old + value; });
}

__device__ void apply_wide(Cells& cells, U64 value) {
  atomicAdd(&cells.wide_add, value);
  atomicMax(&cells.wide_maximum, value);
  atomicMin(&cells.wide_minimum, static_cast<long long>(value));
  atomicOr(&cells.wide_either, U64{1} << value % 20 * 3);
  atomicXor(&cells.wide_differ, value);
  atomicAdd(&cells.wide_handed_on, atomicExch(&cells.wide_exchanged, value));
  if (threadIdx.x % 8 == 0)
    update_by_swapping(&cells.wide_swapped, [=](U64 old) { return old - value; });
}

__device__ void exercise(Cells& cells, unsigned value) {
  if (threadIdx.x == 0) {
    cells = Cells{};
    cells.minimum = cells.both = ~0U;
    cells.product = 1;
  }
  __syncthreads();
  apply_narrow(cells, value);
  apply_wide(cells, U64{value} << 32 | mix(1, value));
  __syncthreads();
  // Any value may be the last to be exchanged, but each is either still there or was handed on.
  if (threadIdx.x == 0) {
    cells.handed_on += atomicExch(&cells.exchanged, 1);
    cells.wide_handed_on += atomicExch(&cells.wide_exchanged, 1);
  }
}

// Block 0 works in global memory, and block 1 in shared memory; then all meet in the third record.
__global__ void atomics(const unsigned* values, Cells* records, float* floats, double* doubles) {
  __shared__ Cells shared;
  const unsigned value = values[thread_index()];
  if (blockIdx.x == 0) {
    exercise(records[0], value);
  } else {
    exercise(shared, value);
    if (threadIdx.x == 0) records[1] = shared;
  }
  atomicAdd_system(&reinterpret_cast<unsigned*>(&records[2])[value % 32], value);

  // These sums are small multiples of a power of two, and so exact in any order.
  atomicAdd(&floats[value % 4], (value >> 22) * 0.25F);
  atomicAdd(&doubles[value % 2], value * -0.125);
}

// Tree recursion, mutual recursion, and frames that point into their callers'. All stay shallow,
// since a GPU's default stack is 1 KiB.
#include "common.cuh"

__device__ __noinline__ unsigned choose(unsigned n, unsigned k) {
  return k == 0 || k == n ? 1 : choose(n - 1, k - 1) + choose(n - 1, k);
}

__device__ unsigned descend_odd(unsigned bits, int depth);

__device__ __noinline__ unsigned descend_even(unsigned bits, int depth) {
  return depth == 0 ? bits : mix(descend_odd(bits / 2, depth - 1), bits);
}

__device__ __noinline__ unsigned descend_odd(unsigned bits, int depth) {
  return bits % 4 == 0 || depth == 0 ? depth : mix(bits, 3 * descend_even(bits / 3, depth - 1));
}

struct Frame {
  const Frame* caller;
  U64 digit;
};

__device__ __noinline__ unsigned stack_digits(unsigned number, const Frame* caller) {
  const Frame frame{caller, number % 10};
  if (number >= 10) return mix(stack_digits(number / 10, &frame), number);
  unsigned digits = 0;
  for (const Frame* link = &frame; link != nullptr; link = link->caller)
    digits = digits * 16 + link->digit;
  return digits;
}

__global__ void recursion(const unsigned* values, unsigned* results) {
  Column column(results);
  const unsigned value = values[thread_index()];
  column.put(choose(4 + value % 4, value / 4 % 5));
  column.put(descend_even(value, 6));
  column.put(stack_digits(value % 100000 >> value % 12, nullptr));
}

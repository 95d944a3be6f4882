// The atomics that are new in sm_90: vectors, bf16, and 128 bits.
#include "common.cuh"

__global__ void wide_atomics(const uint4* values, uint4* memory, uint4* results) {
  const uint4 v = values[thread_index()];
  uint4* const own = memory + 6 * thread_index();
  for (unsigned i = 0; i < 6; ++i) own[i] = values[(thread_index() + i + 1) % thread_count()];
  Column<uint4> out(results);
  uint4 old;
#define ATOMIC(i, operation)                                                         \
  asm volatile("atom.global." operation " {%0, %1, %2, %3}, [%4], {%5, %6, %7, %8};" \
               : "=r"(old.x), "=r"(old.y), "=r"(old.z), "=r"(old.w)                  \
               : "l"(own + i), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w)                \
               : "memory");                                                          \
  out.put(old)
  ATOMIC(0, "add.v4.f32");
  ATOMIC(1, "add.noftz.v4.bf16x2");
  ATOMIC(2, "min.noftz.v4.f16x2");
  ATOMIC(3, "max.noftz.v4.bf16x2");
  asm volatile("red.global.add.noftz.bf16 [%0], %1;" ::"l"(own + 4),
               "h"(static_cast<unsigned short>(v.x))
               : "memory");

  // Odd threads expect a wrong upper half, so their swap fails.
  auto* const pair = reinterpret_cast<U64*>(own + 5);
  U64 low = pair[0], high = pair[1] + thread_index() % 2;
  asm volatile(
      "{ .reg .b128 a, b; mov.b128 a, {%0, %1}; mov.b128 b, {%1, %0};"
      "atom.global.cas.b128 a, [%2], a, b; atom.global.exch.b128 b, [%2 + -16], a;"
      "st.relaxed.gpu.global.b128 [%3], b; ld.relaxed.gpu.global.b128 a, [%2]; mov.b128 {%0, %1}, "
      "a; }"
      : "+l"(low), "+l"(high)
      : "l"(pair), "l"(results + 5 * thread_count() + thread_index())
      : "memory");
  out.put({unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32)});
}

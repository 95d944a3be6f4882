// Sums, differences and products of 128-bit numbers, by chains of carries.
#include "common.cuh"

// The carry flag does not survive between asm statements, so each chain is one statement.
__device__ uint4 add(uint4 a, uint4 b) {
  asm("add.cc.u32 %0, %0, %4; addc.cc.u32 %1, %1, %5; addc.cc.u32 %2, %2, %6; addc.u32 %3, %3, %7;"
      : "+r"(a.x), "+r"(a.y), "+r"(a.z), "+r"(a.w)
      : "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w));
  return a;
}

__device__ uint4 subtract(uint4 a, uint4 b) {
  asm("sub.cc.u32 %0, %0, %4; subc.cc.u32 %1, %1, %5; subc.cc.u32 %2, %2, %6; subc.u32 %3, %3, %7;"
      : "+r"(a.x), "+r"(a.y), "+r"(a.z), "+r"(a.w)
      : "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w));
  return a;
}

// Adds a * b and `carry` to `word`, and returns what overflows.
__device__ unsigned multiply_into(unsigned& word, unsigned a, unsigned b, unsigned carry) {
  asm("{ .reg .u32 low, high;\n"
      "mad.lo.cc.u32 low, %2, %3, %0; madc.hi.u32 high, %2, %3, 0;\n"
      "add.cc.u32 %0, low, %1; addc.u32 %1, high, 0; }"
      : "+r"(word), "+r"(carry)
      : "r"(a), "r"(b));
  return carry;
}

__global__ void big_integers(const uint4* operands, uint4* results) {
  Column column(results);
  const uint4 a = operands[2 * thread_index()];
  const uint4 b = operands[2 * thread_index() + 1];
  column.put(add(a, b));
  column.put(subtract(a, b));

  const unsigned left[] = {a.x, a.y, a.z, a.w};
  const unsigned right[] = {b.x, b.y, b.z, b.w};
  unsigned product[8] = {};
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      product[i + 4] = multiply_into(product[i + j], left[i], right[j], product[i + 4]);
  column.put({product[0], product[1], product[2], product[3]});
  column.put({product[4], product[5], product[6], product[7]});
}

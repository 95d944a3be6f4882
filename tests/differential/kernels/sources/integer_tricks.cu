// The integer intrinsics of codecs and quantised networks, and division at each width.
#include "common.cuh"

// NVRTC 12.0 and 12.1 declare __dp4a and __dp2a_hi, but do not define them.
__device__ unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
  asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

__device__ int dot_halves_with_high_bytes(int halves, int bytes, int sum) {
  asm("dp2a.hi.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
  return sum;
}

__device__ void put_bit_operations(Column<unsigned>& column, unsigned a, unsigned b, unsigned c) {
  const U64 wide = U64{a} << 32 | b;
  column.put(__brev(a) + __popc(b));
  column.put(__clz(a >> c % 32) * 64 + __ffs(b << c % 32));
  column.put(__clzll(wide >> c % 64) * 128 + __popcll(wide));
  column.put(__brevll(wide) >> c % 33);
  column.put(__byte_perm(a, b, c & 0x7777));
  column.put(__funnelshift_l(a, b, c));
  column.put(__funnelshift_rc(a, b, c % 40));
  column.put(static_cast<int>(a << 7) >> 19);
}

__device__ void put_packed_operations(Column<unsigned>& column, unsigned a, unsigned b,
                                      unsigned c) {
  column.put(dot_bytes(a, b, c));
  column.put(dot_halves_with_high_bytes(a, b, c));
  column.put(__vaddus4(a, b));
  column.put(__vabsdiffu4(a, b));
  column.put(__vsadu4(a, b));
  column.put(__vmaxs2(a, b));
  column.put(__vcmpltu4(a, b));
  column.put(__usad(a, b, c));
}

__device__ void put_products_and_quotients(Column<unsigned>& column, int a, int b, unsigned c) {
  const U64 wide = static_cast<U64>(a) << 32 | c;
  column.put(__mulhi(a, b));
  column.put(__umul24(a, b));
  column.put(__umul64hi(wide, ~wide));
  column.put(__rhadd(a, b));
  column.put(a / (b >> 20 | 1) + a % 1000);
  column.put(wide % (c | 1));
  column.put(static_cast<long long>(wide) / (b | 1));
  column.put(static_cast<short>(a) / static_cast<signed char>(b | 1));
}

__global__ void integer_tricks(const uint3* operands, unsigned* results) {
  Column column(results);
  const uint3 mine = operands[thread_index()];
  put_bit_operations(column, mine.x, mine.y, mine.z);
  put_packed_operations(column, mine.x, mine.y, mine.z);
  put_products_and_quotients(column, mine.x, mine.y, mine.z);
}

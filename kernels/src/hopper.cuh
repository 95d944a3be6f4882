// Hopper's asynchronous instructions (sm_90a), one small function each.
// Addresses are offsets into shared memory unless they are pointers.
#pragma once

namespace ptxrt::hopper {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// The number of this thread's four warps. The shuffle tells the compiler that all lanes agree.
__device__ inline unsigned warpgroup() { return __shfl_sync(~0U, threadIdx.x / 128, 0); }

/// Gives up registers, or claims those that another warpgroup gave up. A whole warpgroup calls it.
template <int Count>
__device__ inline void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}
template <int Count>
__device__ inline void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

/// __syncthreads() for Count of the block's threads.
template <unsigned Count>
__device__ inline void sync_threads() {
  asm volatile("bar.sync 1, %0;" ::"n"(Count) : "memory");
}

/// Sets up a barrier whose phase ends after `arrivals` arrivals.
__device__ inline void barrier_init(unsigned barrier, unsigned arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Puts this thread's accesses to shared memory before those of the copy engine and tensor cores.
__device__ inline void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void barrier_arrive(unsigned barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/// Arrives once the cp.async copies that this thread has started are complete.
__device__ inline void barrier_arrive_after_copies(unsigned barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

/// Waits until the phase of the given parity has ended. A new barrier has just ended an odd one.
__device__ inline void barrier_wait(unsigned barrier, unsigned parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// The host's ptxrt::TensorMap.
struct alignas(64) TensorMap {
  unsigned char bytes[128];
};

/// Starts a copy from global to shared memory. It counts as one arrival, once every byte is there.
__device__ inline void bulk_copy(unsigned to, const void* from, unsigned bytes, unsigned barrier) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;\n"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(to),
      "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(barrier)
      : "memory");
}

/// The same for the box of a two-dimensional map that starts at `column` and `row`.
__device__ inline void copy_box(unsigned to, const TensorMap& map, unsigned column, unsigned row,
                                unsigned bytes, unsigned barrier) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%5], %4;\n"
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%5];" ::"r"(to),
      "l"(&map), "r"(column), "r"(row), "r"(bytes), "r"(barrier)
      : "memory");
}

/// Describes a K-major FP16 operand with 128-byte lines and the 128-byte swizzle.
class Descriptor {
 public:
  __device__ explicit Descriptor(unsigned address) : start_(address >> 4) {}

  __device__ Descriptor operator+(unsigned bytes) const {
    Descriptor moved = *this;
    moved.start_ += bytes >> 4;
    return moved;
  }

  __device__ unsigned long long bits() const {
    constexpr unsigned long long swizzle_128 = 1ULL << 62;
    constexpr unsigned long long eight_lines = (1024ULL >> 4) << 32;
    return swizzle_128 | eight_lines | start_;
  }

 private:
  unsigned start_;
};

/// A thread's share of a warpgroup's 64 x 128 sums. Thread t of warp w holds, at index i,
/// row 16 w + t / 4 + 8 (i / 2 % 2) and column 8 (i / 4) + 2 (t % 4) + i % 2.
using Fragment = float[64];

/// The same of 64 x 64 sums.
using HalfFragment = float[32];

/// Keeps the compiler from moving uses of `sums` across the start or the end of a batch.
template <int Count>
__device__ inline void pin(float (&sums)[Count]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

/// The same for operands in registers.
template <unsigned Count>
__device__ inline void pin(unsigned (&operands)[Count][4]) {
#pragma unroll
  for (unsigned i = 0; i < 4 * Count; ++i)
    asm volatile("" : "+r"(operands[i / 4][i % 4])::"memory");
}

__device__ inline void mma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// Waits for every product since mma_begin().
template <int Count>
__device__ inline void mma_finish(float (&sums)[Count]) {
  asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(sums);
}

// clang-format off
#define PTXRT_EIGHT(use, i) \
  use(d[i]), use(d[i + 1]), use(d[i + 2]), use(d[i + 3]), \
  use(d[i + 4]), use(d[i + 5]), use(d[i + 6]), use(d[i + 7])
#define PTXRT_MMA(use, operands, ...) \
  asm volatile( \
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" \
      " %0,  %1,  %2,  %3,  %4,  %5,  %6,  %7,  %8,  %9, %10, %11, %12, %13, %14, %15," \
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31," \
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47," \
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63" \
      "}, " operands ";" \
      : PTXRT_EIGHT(use, 0), PTXRT_EIGHT(use, 8), PTXRT_EIGHT(use, 16), PTXRT_EIGHT(use, 24), \
        PTXRT_EIGHT(use, 32), PTXRT_EIGHT(use, 40), PTXRT_EIGHT(use, 48), PTXRT_EIGHT(use, 56) \
      : "l"(b.bits()), __VA_ARGS__)
#define PTXRT_HALF_MMA(use, adds) \
  asm volatile( \
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" \
      " %0,  %1,  %2,  %3,  %4,  %5,  %6,  %7,  %8,  %9, %10, %11, %12, %13, %14, %15," \
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31" \
      "}, %32, %33, " adds ", 1, 1, 0, 0;" \
      : PTXRT_EIGHT(use, 0), PTXRT_EIGHT(use, 8), PTXRT_EIGHT(use, 16), PTXRT_EIGHT(use, 24) \
      : "l"(a.bits()), "l"(b.bits()))

/// Starts d = A Bᵀ, or d += A Bᵀ, for 64 lines at `a` and 128 lines at `b`, 16 values deep.
__device__ inline void mma_set(Fragment& d, Descriptor a, Descriptor b) {
  PTXRT_MMA("=f", "%65, %64, 0, 1, 1, 0, 0", "l"(a.bits()));
}
__device__ inline void mma_add(Fragment& d, Descriptor a, Descriptor b) {
  PTXRT_MMA("+f", "%65, %64, 1, 1, 1, 0, 0", "l"(a.bits()));
}

/// The same for 64 lines at `b`.
__device__ inline void mma_set(HalfFragment& d, Descriptor a, Descriptor b) { PTXRT_HALF_MMA("=f", "0"); }
__device__ inline void mma_add(HalfFragment& d, Descriptor a, Descriptor b) { PTXRT_HALF_MMA("+f", "1"); }

/// The first two with A in registers, as pairs of FP16. Register i of thread t holds the row of d[2 i],
/// at depths 8 (i / 2) + 2 (t % 4) and the next.
__device__ inline void mma_set(Fragment& d, const unsigned (&a)[4], Descriptor b) {
  PTXRT_MMA("=f", "{%65, %66, %67, %68}, %64, 0, 1, 1, 0", "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
}
__device__ inline void mma_add(Fragment& d, const unsigned (&a)[4], Descriptor b) {
  PTXRT_MMA("+f", "{%65, %66, %67, %68}, %64, 1, 1, 1, 0", "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
}
// clang-format on

#undef PTXRT_HALF_MMA
#undef PTXRT_MMA
#undef PTXRT_EIGHT

}  // namespace ptxrt::hopper

// Asynchronous stores, copies and reductions into the other block of a cluster, and from there into
// global memory.
#include "hopper.cuh"

__global__ void __cluster_dims__(2) bulk_copies(const unsigned* values, const float* terms,
                                                unsigned* copied, unsigned* totals, float* sums) {
  __shared__ alignas(16) unsigned source[32], landed[5][32];
  __shared__ alignas(16) float floats[32];
  __shared__ U64 arrived;
  const unsigned t = threadIdx.x, other = (blockIdx.x + 1) % 2;
  const unsigned value = source[t] = values[thread_index()];
  floats[t] = terms[thread_index()] * (t % 2 == 0 ? 1.0F : 1e-38F);
  sums[thread_index()] = floats[t] * 0.3F;
  landed[3][t] = landed[4][t] = 1000 * t;
  if (t == 0) init(shared(&arrived), 1);
  __threadfence();
  fence_async();
  cluster_sync();

  const unsigned barrier = in_block(shared(&arrived), other);
  const auto remote = [&](const unsigned* place) { return in_block(shared(place), other); };
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b32 [%0], {%1, %2}, [%3];" ::
          "r"(remote(landed[t / 16] + t % 16 * 2)),
      "r"(value), "r"(~value), "r"(barrier)
      : "memory");
  asm volatile(
      "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.max.u32 [%0], %1, "
      "[%2];" ::"r"(remote(&landed[3][t / 2])),
      "r"(value), "r"(barrier)
      : "memory");
  if (t == 0) {
    asm volatile(
        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 128, "
        "[%2];" ::"r"(remote(landed[2])),
        "r"(shared(source)), "r"(barrier)
        : "memory");
    asm volatile(
        "cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.u32 "
        "[%0], [%1], 128, [%2];" ::"r"(remote(landed[4])),
        "r"(shared(source)), "r"(barrier)
        : "memory");
    arrive_expecting(shared(&arrived), sizeof landed);
  }
  wait(shared(&arrived), 0);
  fence_async();
  cluster_sync();
  if (t != 0) return;
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 640; cp.async.bulk.commit_group;" ::
          "l"(copied + blockIdx.x * 160),
      "r"(shared(landed))
      : "memory");
  asm volatile(
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.xor.b32 [%0], [%1], 128;" ::"l"(totals),
      "r"(shared(landed[4]))
      : "memory");
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 128;" ::"l"(
                   sums + blockIdx.x * 32),
               "r"(shared(floats))
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

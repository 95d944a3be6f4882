// A producer warp in each of two blocks multicasts half of every stage. The consumers of both
// blocks release the stage to both producers.
#include "hopper.cuh"

__global__ void __cluster_dims__(2) multicast_pipeline(const unsigned* values, unsigned* results) {
  constexpr unsigned stages = 2, rounds = 7;
  __shared__ alignas(16) unsigned tiles[stages][64];
  __shared__ U64 full[stages], empty[stages];
  const unsigned rank = blockIdx.x % 2;
  for (unsigned stage = 0; stage < stages && threadIdx.x == 0; ++stage) {
    init(shared(&full[stage]), 1);
    init(shared(&empty[stage]), 4);
  }
  fence_async();
  cluster_sync();

  unsigned checksum = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    const unsigned stage = round % stages, parity = round / stages % 2;
    if (threadIdx.x >= 64) {
      if (!is_elected()) continue;
      wait(shared(&empty[stage]), parity ^ 1);
      arrive_expecting(shared(&full[stage]), sizeof tiles[0]);
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
          " [%0], [%1], 128, [%2], 3;" ::"r"(shared(&tiles[stage][32 * rank])),
          "l"(values + (blockIdx.x * rounds + round) * 32), "r"(shared(&full[stage]))
          : "memory");
      continue;
    }
    wait(shared(&full[stage]), parity);
    checksum = mix(checksum, tiles[stage][(threadIdx.x + 17 * blockIdx.x) % 64]);
    __syncwarp();
    if (lane() < 2) {
      asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(
                       in_block(shared(&empty[stage]), lane()))
                   : "memory");
    }
  }
  if (threadIdx.x < 64) results[blockIdx.x * 64 + threadIdx.x] = checksum;
  cluster_sync();
}

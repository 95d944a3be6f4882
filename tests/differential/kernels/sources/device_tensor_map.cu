// A kernel builds a tensor map from zeros, as Triton's do, and loads a swizzled box through it.
#include "hopper.cuh"

#define REPLACE(field, operands)                                                          \
  asm volatile("tensormap.replace.tile." field " [%0], " operands ";" ::"r"(shared(map)), \
               "l"(values)                                                                \
               : "memory")

__global__ void device_tensor_map(const unsigned* values, unsigned* stored_map, unsigned* results) {
  __shared__ alignas(128) unsigned map[32];
  __shared__ alignas(1024) unsigned box[8][16];
  __shared__ U64 full;
  map[threadIdx.x] = 0;
  __syncwarp();
  if (threadIdx.x == 0) {
    REPLACE("global_address.shared::cta.b1024.b64", "%1");
    REPLACE("rank.shared::cta.b1024.b32", "1");
    REPLACE("box_dim.shared::cta.b1024.b32", "0, 16");
    REPLACE("box_dim.shared::cta.b1024.b32", "1, 8");
    REPLACE("global_dim.shared::cta.b1024.b32", "0, 21");
    REPLACE("global_dim.shared::cta.b1024.b32", "1, 10");
    REPLACE("global_stride.shared::cta.b1024.b64", "0, 96");
    REPLACE("element_stride.shared::cta.b1024.b32", "0, 1");
    REPLACE("element_stride.shared::cta.b1024.b32", "1, 1");
    REPLACE("elemtype.shared::cta.b1024.b32", "2");
    REPLACE("interleave_layout.shared::cta.b1024.b32", "0");
    REPLACE("swizzle_mode.shared::cta.b1024.b32", "2");
    REPLACE("fill_mode.shared::cta.b1024.b32", "0");
    init(shared(&full), 1);
    fence_async();
  }
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
      "[%0], [%1], 128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(stored_map),
      "r"(shared(map))
      : "memory");
  if (is_elected()) {
    arrive_expecting(shared(&full), sizeof box);
    asm volatile(
        "prefetch.tensormap [%1];"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
        "{8, 3}], [%2];" ::"r"(shared(box)),
        "l"(stored_map), "r"(shared(&full))
        : "memory");
  }
  wait(shared(&full), 0);
  for (unsigned i = threadIdx.x; i < 128; i += 32) results[i] = box[i / 16][i % 16];
}

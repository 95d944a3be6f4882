// FP64 C = alpha A B + beta C on Hopper's INT8 tensor cores, for large products. Each panel of C is
// 14 or 16 exact products of residues, which int8/convert.cuh makes and int8/reconstruct.cuh turns
// back into FP64. int8/guard.cuh has the numerical argument.
//
// The product kernel is persistent. A cluster of two blocks takes 256 x 256 elements of one plane
// at a time. Each block loads its own tile of A and multicasts one of the two tiles of B, and each
// of its two consumer warpgroups multiplies 64 x 256.

#include "common/cluster.cuh"
#include "common/wgmma_int8.cuh"
#include "int8/convert.cuh"
#include "int8/fallback.cuh"
#include "tma_tiles.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::int8;

namespace {

using Pipeline = hopper::Pipeline<hopper_stages, 3 * tile_bytes>;
constexpr unsigned cluster_blocks = 2;
constexpr unsigned consumer_warps = 8;

__device__ unsigned rank() { return blockIdx.x % cluster_blocks; }

__device__ void produce(Pipeline& pipeline, const PanelProduct& product, uint2 block,
                        unsigned plane) {
  const unsigned char* a = product.a.packed + product.packed_offset(2 * block.x + rank(), plane);
  const unsigned char* b = product.b.packed + product.packed_offset(2 * block.y + rank(), plane);
  for (unsigned left = product.plane_chunks(plane); left != 0; --left) {
    const unsigned stage = pipeline.producer_acquire();
    const unsigned full = pipeline.full_barrier(stage);
    hopper::mbarrier_arrive_expecting(full, 3 * tile_bytes);
    hopper::tma_copy_bulk(pipeline.address(stage), a, tile_bytes, full);
    hopper::tma_multicast_bulk(pipeline.address(stage) + (1 + rank()) * tile_bytes, b, tile_bytes,
                               full, 0b11);
    a += tile_bytes;
    b += tile_bytes;
  }
}

/// A stage is free when the warps of both blocks have read theirs.
__device__ void release(const Pipeline& pipeline, unsigned stage) {
  if (threadIdx.x % 32 < cluster_blocks)
    hopper::mbarrier_arrive_in(threadIdx.x % 32, pipeline.empty_barrier(stage));
}

/// One chunk's wgmmas stay in flight while the next chunk's are started.
__device__ void consume(Pipeline& pipeline, unsigned chunks, unsigned warpgroup,
                        hopper::IntAccumulator& sums) {
  unsigned previous = 0;
  for (unsigned chunk = 0; chunk < chunks; ++chunk) {
    const unsigned stage = pipeline.consumer_wait();
    const hopper::MatrixDescriptor a(pipeline.address(stage) + warpgroup * (tile_bytes / 2));
    const hopper::MatrixDescriptor b(pipeline.address(stage) + tile_bytes);
    hopper::wgmma_fence();
#pragma unroll
    for (unsigned at = 0; at < chunk_k; at += 32)
      hopper::wgmma(sums, a + at, b + at, chunk + at != 0);
    hopper::wgmma_commit();
    hopper::wgmma_wait_until<1>();
    if (chunk != 0) release(pipeline, previous);
    previous = stage;
  }
  hopper::wgmma_wait(sums);
  release(pipeline, previous);
}

}  // namespace

extern "C" __global__ void __cluster_dims__(cluster_blocks, 1, 1)
    __launch_bounds__(hopper_threads, 1)
        matmul(const __grid_constant__ PanelProduct product,
               const __grid_constant__ ModuliTable table, const __grid_constant__ BlockList list) {
  extern __shared__ __align__(1024) unsigned char stages[];
  const int level = product.level();
  if (level == levels) return;
  const unsigned moduli = table.bases[level].count;
  const auto for_each_job = [&](auto visit) {
    for (unsigned job = blockIdx.x / cluster_blocks; job < (moduli + 1) * list.count;
         job += gridDim.x / cluster_blocks)
      visit(job % list.count, job / list.count < moduli ? job / list.count : sample_plane);
  };
  Pipeline pipeline(stages);
  pipeline.init_barriers(1, cluster_blocks * consumer_warps);
  hopper::cluster_sync();

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup < 2) {
    hopper::IntAccumulator sums = {};
    for_each_job([&](unsigned block, unsigned plane) {
      consume(pipeline, product.plane_chunks(plane), warpgroup, sums);
      const Modulus modulus = table.moduli[plane % max_moduli];
      unsigned char* const tiles =
          product.residues + product.residues_offset(block, 2 * rank(), plane);
#pragma unroll
      for (int group = 0; group < 16; ++group) {
        store_residues(tiles + product.residues_offset(0, group / 8, 0), threadIdx.x, group % 8,
                       plane, modulus, [&](int i) { return sums[8 * group + i]; });
      }
    });
  } else if (threadIdx.x % 32 == 0) {
    for_each_job([&](unsigned block, unsigned plane) {
      produce(pipeline, product, {list.blocks[block].row, list.blocks[block].column}, plane);
    });
  }
  __syncwarp();
  hopper::cluster_sync();  // The other block still arrives at this one's barriers.
}

extern "C" __global__ void __launch_bounds__(hopper_fallback.threads() + gemm::producer_threads, 1)
    matmul_fallback(const double* a, const double* b, double* c,
                    const __grid_constant__ gemm::GemmParams params,
                    const __grid_constant__ gemm::TileSchedule schedule,
                    const __grid_constant__ PanelProduct product,
                    const __grid_constant__ hopper::TensorMap a_map,
                    const __grid_constant__ hopper::TensorMap b_map, gemm::MappedOperands mapped) {
  extern __shared__ __align__(1024) unsigned char stages[];
  gemm::TmaTiles<hopper_fallback>{a, b, c, params, a_map, b_map, mapped, stages}.run(
      [&](auto visit) { for_each_fallback_job(params, schedule, product, visit); },
      [&](const FallbackJob& job, auto& sums) {
        sums.store(job.coord, gemm::Epilogue(params.batch.c.of(c, 0), params, job.part),
                   [&](int row, int column) { return job.wants(row, column); });
      });
}

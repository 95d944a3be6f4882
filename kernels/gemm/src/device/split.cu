// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores, for large products. matmul_pack
// converts A and B into scaled tiles in the workspace. In the persistent kernel that follows, one
// thread loads those with TMA, and two warpgroups multiply them in tiles of 128 x COLUMNS.
// split/guard.cuh has the numerical argument.
//
// Parameter: COLUMNS (128 or 256), the tile's width.

#define ROWS 128

#include "last_wave_reduce.cuh"
#include "split/consumer.cuh"
#include "split/fallback.cuh"
#include "split/load_tile.cuh"
#include "split/pack_kernel.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

constexpr unsigned subtiles = COLUMNS / packed_rows;
constexpr unsigned threads = consumer_threads + 128;

/// The producer's loop, which one thread runs.
__device__ void load_tiles(const Problem& problem, const PackedOperand& a, const PackedOperand& b,
                           const HopperSharedStorage& shared, Pipeline pipeline) {
  const Size k = problem.params.k;
  for (unsigned i = blockIdx.x; i < problem.schedule.jobs(); i += gridDim.x) {
    const gemm::TileJob job = problem.job(i);
    const Size skipped = job.range.first / chunk_k * workspace_tile_bytes;
    const unsigned char* of_a = a.first_tile(job.product, job.coord.row, k) + skipped;
    const unsigned char* of_b = b.first_tile(job.product, job.coord.column * subtiles, k) + skipped;
    for (unsigned left = chunks_of(job.range.count); left != 0; --left) {
      const bool is_wanted = !have_quit(shared, both_consumers);
      load_tile(pipeline, of_a, is_wanted);
#pragma unroll
      for (unsigned s = 0; s < subtiles; ++s)
        load_tile(pipeline, of_b + s * chunks_of(k) * workspace_tile_bytes, is_wanted);
      of_a += workspace_tile_bytes;
      of_b += workspace_tile_bytes;
    }
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(threads, 1)
    matmul(const float* a, const float* b, float* c, float* partials,
           const __grid_constant__ gemm::GemmParams params,
           const __grid_constant__ gemm::TileSchedule schedule,
           const __grid_constant__ PackedOperand packed_a,
           const __grid_constant__ PackedOperand packed_b) {
  extern __shared__ __align__(1024) HopperSharedStorage storage[];  // The swizzle's period.
  HopperSharedStorage& shared = storage[0];
  const Problem problem{a, b, c, partials, params, schedule};
  const Pipeline pipeline(shared.pipeline);
  Fallback<Subtile<subtiles>> fallback(problem, shared);
  if (threadIdx.x == 0) fallback.init();
  pipeline.init_barriers(1, consumer_threads);
  wait_for_previous_kernel();
  let_next_kernel_start();

  if (hopper::warpgroup() == 2) {
    hopper::shrink_registers<40>();
    if (threadIdx.x % 128 == 0) load_tiles(problem, packed_a, packed_b, shared, pipeline);
    __syncwarp();
    if (!fallback.end_producing()) return;
    hopper::grow_registers<104>();
    fallback.produce();
  } else {
    hopper::grow_registers<232>();
    if (!fallback.end_consuming(run_jobs(problem, shared, Consumer<subtiles>(problem, shared))))
      return;
    hopper::shrink_registers<200>();
    fallback.consume();
  }
}

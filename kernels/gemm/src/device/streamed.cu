// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores, where one operand is much larger than
// the other. matmul_pack converts only the smaller into the workspace. The larger, the streamed
// one, is read as it is, and two consumer warpgroups split it in their registers as they multiply
// tiles of 128 x 128. split/guard.cuh has the numerical argument.
//
// Parameter: STREAM (a or b).

#define ROWS 128
#define COLUMNS 128

#include "last_wave_reduce.cuh"
#include "split/fallback.cuh"
#include "split/load_tile.cuh"
#include "split/pack_kernel.cuh"
#include "split/streamed_consumer.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

enum class Side { a, b };
constexpr bool streams_a = Side::STREAM == Side::a;
constexpr unsigned pipeline_stages = 3;
using Pipelines = StreamedPipelines<pipeline_stages>;
constexpr unsigned threads = consumer_threads + 2 * 128;

/// The loop of the thread that loads the scaled tiles.
__device__ void load_scaled_tiles(const Problem& problem, const PackedOperand& packed,
                                  const HopperSharedStorage& shared) {
  Pipelines pipelines(shared);
  wait_for_previous_kernel();
  for (unsigned i = blockIdx.x; i < problem.schedule.jobs(); i += gridDim.x) {
    const gemm::TileJob job = problem.job(i);
    const unsigned row_tile = streams_a ? job.coord.column : job.coord.row;
    const unsigned char* tile = packed.first_tile(job.product, row_tile, problem.params.k) +
                                job.range.first / chunk_k * workspace_tile_bytes;
    for (unsigned left = chunks_of(job.range.count); left != 0; --left) {
      load_tile(pipelines.scaled, tile, !have_quit(shared, both_consumers));
      tile += workspace_tile_bytes;
    }
  }
}

/// The loop of the warpgroup that loads the streamed operand. It need not wait for matmul_pack.
__device__ void load_float_tiles(const Problem& problem, const HopperSharedStorage& shared) {
  FloatLoader loader(problem, streams_a, Pipelines(shared).floats);
  while (!loader.is_done())
    loader.load_next(!__any_sync(~0U, have_quit(shared, both_consumers, threadIdx.x % 32 == 0)));
  loader.drain();
}

}  // namespace

extern "C" __global__ void __launch_bounds__(threads, 1)
    matmul(const float* a, const float* b, float* c, float* partials,
           const __grid_constant__ gemm::GemmParams params,
           const __grid_constant__ gemm::TileSchedule schedule,
           const __grid_constant__ PackedOperand packed) {
  using Consumer = StreamedConsumer<streams_a, pipeline_stages>;
  extern __shared__ __align__(1024) HopperSharedStorage storage[];  // The swizzle's period.
  HopperSharedStorage& shared = storage[0];
  const Problem problem{a, b, c, partials, params, schedule};
  Fallback<Consumer::OwnSubtile> fallback(problem, shared);
  if (threadIdx.x == 0) fallback.init();
  Pipelines(shared).init_barriers(1);
  // With K = 0 nothing is packed, so the previous kernel is the caller's and may still use C.
  if (params.k == 0) wait_for_previous_kernel();
  let_next_kernel_start();

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup == 3) {
    hopper::shrink_registers<40>();
    if (threadIdx.x % 128 == 0) load_scaled_tiles(problem, packed, shared);
  } else if (warpgroup == 2) {
    hopper::shrink_registers<88>();
    load_float_tiles(problem, shared);
    if (fallback.end_producing()) fallback.produce();
  } else {
    hopper::grow_registers<192>();
    if (fallback.end_consuming(run_jobs(problem, shared, Consumer(problem, shared))))
      fallback.consume();
  }
}

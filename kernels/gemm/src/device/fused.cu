// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores, with the split fused into the
// mainloop. One producer warpgroup converts tiles of A and another those of B, and two consumer
// warpgroups multiply them in tiles of 128 x 128. A and B are never written back to memory, which
// suits batches and products that use an operand only a few times. split/guard.cuh has the
// numerical argument.

#define ROWS 128
#define COLUMNS 128

#include "last_wave_reduce.cuh"
#include "split/consumer.cuh"
#include "split/convert.cuh"
#include "split/fallback.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

constexpr unsigned threads = consumer_threads + 2 * converter_threads;

/// A producer's loop. Each of the two fills every second stage.
__device__ void convert_tiles(const Problem& problem, HopperSharedStorage& shared, bool of_a) {
  const gemm::GemmParams& params = problem.params;
  Pipeline pipeline(shared.pipeline);
  if (!of_a) pipeline.skip();
  unsigned stage;
  const auto acquire = [&]() -> ScaledTile& {
    stage = pipeline.producer_acquire();
    pipeline.skip();
    return tile_in(shared, stage);
  };

  bool is_wanted = true;
  for (unsigned i = blockIdx.x; i < problem.schedule.jobs(); i += gridDim.x) {
    const gemm::TileJob job = problem.job(i);
    TileSource source(of_a ? problem.a_of(job) : problem.b_of(job), of_a ? params.a : params.b,
                      of_a ? params.m : params.n, of_a ? job.coord.row : job.coord.column,
                      job.range);
    while (source.k_left > 0) {
      const TileSource current = source;
      source.advance(1);
      if (is_wanted) {
        source.prefetch(threadIdx.x % converter_threads);
        with_converter(current, [&](const auto& converter) {
          const bool is_over =
              have_quit(shared, both_consumers, threadIdx.x % converter_threads == 0);
          const auto synchronize = [&] { is_wanted = !warpgroup_barrier().any(is_over); };
          converter.convert(plain_binades_of(params.k), shared.ranges[pipeline.next_stage()],
                            synchronize, acquire);
        });
        hopper::fence_async_proxy();
      } else {
        acquire();
      }
      hopper::mbarrier_arrive(pipeline.full_barrier(stage));
    }
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(threads, 1)
    matmul(const float* a, const float* b, float* c, float* partials,
           const __grid_constant__ gemm::GemmParams params,
           const __grid_constant__ gemm::TileSchedule schedule) {
  extern __shared__ __align__(1024) HopperSharedStorage storage[];  // The swizzle's period.
  HopperSharedStorage& shared = storage[0];
  const Problem problem{a, b, c, partials, params, schedule};
  Fallback<Subtile<1>> fallback(problem, shared);
  if (threadIdx.x == 0) fallback.init();
  Pipeline(shared.pipeline).init_barriers(converter_threads, consumer_threads);
  let_next_kernel_start();

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup >= 2) {
    hopper::shrink_registers<96>();
    convert_tiles(problem, shared, warpgroup == 2);
    if (warpgroup == 2 && fallback.end_producing()) fallback.produce();
  } else {
    hopper::grow_registers<160>();
    if (fallback.end_consuming(run_jobs(problem, shared, Consumer<1>(problem, shared))))
      fallback.consume();
  }
}

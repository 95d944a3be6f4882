// FP32 C = alpha A B + beta C for K up to 256 and one very wide or tall operand, the streamed one,
// on Hopper's FP16 tensor cores. split/guard.cuh has the numerical argument.
//
// A block converts 128 rows of the other operand once, and keeps them in shared memory for all its
// jobs. Each of two consumer warpgroups splits strips of 64 streamed rows in its registers. The two
// have a pipeline each, so while one splits or stores, the other multiplies.
//
// Parameter: STREAM (a or b).

#include "split/convert.cuh"
#include "split/fallback.cuh"
#include "split/resident_consumer.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

enum class Side { a, b };
constexpr bool streams_a = Side::STREAM == Side::a;
constexpr unsigned threads = consumer_threads + 128;

/// The consumer warpgroups convert every second chunk each.
__device__ void convert_residents(const Problem& problem, HopperSharedStorage& shared,
                                  unsigned warpgroup) {
  const gemm::GemmParams& params = problem.params;
  const gemm::TileJob job = problem.job(blockIdx.x);
  TileSource source(streams_a ? problem.b_of(job) : problem.a_of(job),
                    streams_a ? params.b : params.a, streams_a ? params.n : params.m,
                    streams_a ? job.coord.column : job.coord.row, job.range);
  source.advance(warpgroup);
  for (unsigned chunk = warpgroup; source.k_left > 0; chunk += 2, source.advance(2)) {
    with_converter(source, [&](const auto& converter) {
      converter.convert(
          plain_binades_of(params.k), shared.ranges[chunk], [] { warpgroup_barrier().sync(); },
          tile_in(shared, chunk));
    });
  }
  hopper::fence_async_proxy();
  consumers_barrier().sync();
}

}  // namespace

/// All of a block's jobs must share their resident rows. `streamed` counts only if it `has_map`.
extern "C" __global__ void __launch_bounds__(threads, 1)
    matmul(const float* a, const float* b, float* c,
           const __grid_constant__ gemm::GemmParams params,
           const __grid_constant__ gemm::TileSchedule schedule,
           const __grid_constant__ hopper::TensorMap streamed, bool has_map) {
  using Consumer = ResidentConsumer<streams_a>;
  extern __shared__ __align__(1024) HopperSharedStorage storage[];  // The swizzle's period.
  HopperSharedStorage& shared = storage[0];
  const Problem problem{a, b, c, nullptr, params, schedule};
  Fallback<Consumer::OwnSubtile> fallback(problem, shared);
  if (threadIdx.x == 0) fallback.init();
  if (threadIdx.x < 2) Strips<streams_a>(shared, threadIdx.x).init_barriers(has_map);
  hopper::fence_async_proxy();
  __syncthreads();

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup == 2) {
    hopper::shrink_registers<40>();
    constexpr unsigned loaders = Strips<streams_a>::loaders;
    Strips<streams_a> strips(shared, uniform(threadIdx.x % 128 / loaders));
    if (!has_map) {
      strips.produce_by_cp_async(problem);
    } else if (threadIdx.x % loaders == 0) {
      strips.produce_by_tma(problem, streamed);
    }
    __syncwarp();
    if (!fallback.end_producing()) return;
    hopper::grow_registers<104>();
    fallback.produce();
  } else {
    hopper::grow_registers<232>();
    convert_residents(problem, shared, warpgroup);
    if (!fallback.end_consuming(run_jobs(problem, shared, Consumer(problem, shared)))) return;
    hopper::shrink_registers<200>();
    fallback.consume();
  }
}

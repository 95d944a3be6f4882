// FP32 C = alpha A B + beta C for K up to 256 and one very wide or tall operand, the streamed one,
// on Hopper's FP16 tensor cores. split/guard.cuh has the numerical argument.
//
// A block converts 128 rows of the other operand once, and keeps them in shared memory for all its
// jobs. Each of two consumer warpgroups splits strips of 64 streamed rows in its registers. The two
// have a pipeline each, so while one splits or stores, the other multiplies. A third warpgroup
// loads the strips, and a fourth finds their scales.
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
constexpr unsigned threads = consumer_threads + 2 * 128;

/// Each warpgroup converts one chunk.
__device__ void convert_resident(const Problem& problem, HopperSharedStorage& shared,
                                 unsigned chunk) {
  static_assert(threads == resident_chunks * converter_threads);
  const gemm::GemmParams& params = problem.params;
  const gemm::TileJob job = problem.job(blockIdx.x);
  TileSource source(streams_a ? problem.b_of(job) : problem.a_of(job),
                    streams_a ? params.b : params.a, streams_a ? params.n : params.m,
                    streams_a ? job.coord.column : job.coord.row, job.range);
  source.advance(chunk);
  if (source.k_left <= 0) return;
  with_converter(source, [&](const auto& converter) {
    converter.convert(
        plain_binades_of(params.k), shared.ranges[chunk], [] { warpgroup_barrier().sync(); },
        tile_in(shared, chunk));
  });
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
  const unsigned warpgroup = hopper::warpgroup();
  convert_resident(problem, shared, warpgroup);
  hopper::fence_async_proxy();
  __syncthreads();

  const auto own_strips = [&] {
    return Strips<streams_a>(shared, uniform(threadIdx.x % 128 / strip_rows));
  };
  if (warpgroup == 3) {
    hopper::shrink_registers<48>();
    own_strips().measure(problem);
  } else if (warpgroup == 2) {
    hopper::shrink_registers<80>();
    Strips<streams_a> strips = own_strips();
    if (!has_map) {
      strips.produce_by_cp_async(problem);
    } else if (threadIdx.x % strip_rows == 0) {
      strips.produce_by_tma(problem, streamed);
    }
    __syncwarp();
    if (fallback.end_producing()) fallback.produce();
  } else {
    hopper::grow_registers<192>();
    if (fallback.end_consuming(run_jobs(problem, shared, Consumer(problem, shared))))
      fallback.consume();
  }
}

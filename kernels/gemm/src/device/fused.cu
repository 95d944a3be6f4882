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

/// The tiles of A or of B, in the order in which this block multiplies them.
class TileQueue {
 public:
  __device__ TileQueue(const Problem& problem, bool of_a)
      : problem_(problem), of_a_(of_a), front_(first_tile()) {
    skip_finished_jobs();
  }

  __device__ bool is_empty() const { return front_.k_left <= 0; }
  __device__ const TileSource& front() const { return front_; }

  __device__ void pop() {
    front_.advance(1);
    skip_finished_jobs();
  }

 private:
  __device__ TileSource first_tile() const {
    const gemm::GemmParams& params = problem_.params;
    const gemm::TileJob job = problem_.job(job_);
    return {of_a_ ? problem_.a_of(job) : problem_.b_of(job), of_a_ ? params.a : params.b,
            of_a_ ? params.m : params.n, of_a_ ? job.coord.row : job.coord.column, job.range};
  }

  __device__ void skip_finished_jobs() {
    while (is_empty() && (job_ += gridDim.x) < problem_.schedule.jobs()) front_ = first_tile();
  }

  const Problem& problem_;
  bool of_a_;
  unsigned job_ = blockIdx.x;
  TileSource front_;
};

/// A producer's loop. Each of the two fills every second stage. While it converts one tile in
/// place, cp.async brings the floats of the next into their stage.
__device__ void convert_tiles(const Problem& problem, HopperSharedStorage& shared, bool of_a) {
  Pipeline pipeline(shared.pipeline);
  if (!of_a) pipeline.skip();
  TileQueue tiles(problem, of_a);
  bool is_wanted = true;
  const auto raw_in = [&](unsigned stage) -> RawTile& {
    return reinterpret_cast<RawTile&>(tile_in(shared, stage));
  };
  const auto fetch_front = [&] {
    const unsigned stage = pipeline.next_stage();
    if (!tiles.is_empty()) {
      pipeline.producer_acquire();
      pipeline.skip();
      const unsigned thread = opaque(threadIdx.x) % converter_threads;
      const TileSource& tile = tiles.front();
      if (is_wanted)
        tile.has_vectors() ? tile.copy_to(raw_in(stage), thread) : tile.prefetch(thread);
    }
    ampere::cp_async_commit();
    return stage;
  };

  for (unsigned next_stage = fetch_front(); !tiles.is_empty();) {
    const TileSource current = tiles.front();
    const unsigned stage = next_stage;
    tiles.pop();
    next_stage = fetch_front();
    ampere::cp_async_wait<1>();
    __syncwarp();
    const auto convert = [&](const auto& converter) {
      const bool is_over = have_quit(shared, both_consumers, threadIdx.x % converter_threads == 0);
      converter.convert(
          plain_binades_of(problem.params.k), shared.ranges[stage],
          [&] { is_wanted = !warpgroup_barrier().any(is_over); }, tile_in(shared, stage));
    };
    if (is_wanted) with_converter(current, convert, raw_in(stage));
    hopper::fence_async_proxy();
    hopper::mbarrier_arrive(pipeline.full_barrier(stage));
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

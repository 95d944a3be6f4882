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

/// A producer warpgroup. Each of the two fills every second stage.
class Producer {
 public:
  __device__ Producer(const Problem& problem, HopperSharedStorage& shared, bool of_a)
      : problem_(problem), shared_(shared), pipeline_(shared.pipeline), tiles_(problem, of_a) {
    if (!of_a) pipeline_.skip();
  }

  /// Either loop takes any tile. The direct one is faster only if nothing can be staged.
  __device__ void run() {
    const gemm::GemmParams& params = problem_.params;
    has_vector_tiles(params.a, params.m) || has_vector_tiles(params.b, params.n) ? convert_staged()
                                                                                 : convert_direct();
  }

 private:
  /// While one tile is converted in place, cp.async brings the floats of the next into their stage.
  __device__ void convert_staged() {
    for (unsigned next_stage = fetch_front(); !tiles_.is_empty();) {
      const TileSource current = tiles_.front();
      const unsigned stage = next_stage;
      tiles_.pop();
      next_stage = fetch_front();
      ampere::cp_async_wait<1>();
      __syncwarp();
      if (is_wanted_) {
        with_converter(
            current, [&](const auto& converter) { convert(converter, stage); }, raw_in(stage));
      }
      commit(stage);
    }
  }

  /// Loads a tile into registers, and meanwhile prefetches the next and waits for the stage.
  __device__ void convert_direct() {
    while (!tiles_.is_empty()) {
      const TileSource current = tiles_.front();
      const unsigned stage = pipeline_.next_stage();
      tiles_.pop();
      if (is_wanted_) {
        with_converter(current, [&](const auto& converter) {
          if (!tiles_.is_empty()) tiles_.front().prefetch(thread());
          acquire();
          convert(converter, stage);
        });
      } else {
        acquire();
      }
      commit(stage);
    }
  }

  /// Starts to fetch the next tile, if there is one, and returns its stage.
  __device__ unsigned fetch_front() {
    const unsigned stage = pipeline_.next_stage();
    if (!tiles_.is_empty()) {
      acquire();
      const TileSource& tile = tiles_.front();
      if (is_wanted_)
        tile.has_vectors() ? tile.copy_to(raw_in(stage), thread()) : tile.prefetch(thread());
    }
    ampere::cp_async_commit();
    return stage;
  }

  template <class Converter>
  __device__ void convert(const Converter& converter, unsigned stage) {
    const bool is_over = have_quit(shared_, both_consumers, threadIdx.x % converter_threads == 0);
    converter.convert(
        plain_binades_of(problem_.params.k), shared_.ranges[stage],
        [&] { is_wanted_ = !warpgroup_barrier().any(is_over); }, tile_in(shared_, stage));
  }

  __device__ void acquire() {
    pipeline_.producer_acquire();
    pipeline_.skip();
  }

  __device__ void commit(unsigned stage) const {
    hopper::fence_async_proxy();
    hopper::mbarrier_arrive(pipeline_.full_barrier(stage));
  }

  __device__ RawTile& raw_in(unsigned stage) const {
    return reinterpret_cast<RawTile&>(tile_in(shared_, stage));
  }
  static __device__ unsigned thread() { return opaque(threadIdx.x) % converter_threads; }

  const Problem& problem_;
  HopperSharedStorage& shared_;
  Pipeline pipeline_;
  TileQueue tiles_;
  bool is_wanted_ = true;
};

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
    Producer(problem, shared, warpgroup == 2).run();
    if (warpgroup == 2 && fallback.end_producing()) fallback.produce();
  } else {
    hopper::grow_registers<160>();
    if (fallback.end_consuming(run_jobs(problem, shared, Consumer<1>(problem, shared))))
      fallback.consume();
  }
}

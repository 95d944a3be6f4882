// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores, with the split fused into the
// mainloop. Two producer warpgroups convert the tiles of B in shared memory. Two consumer
// warpgroups split A in their registers, and multiply tiles of 128 x 128. A and B are never written
// back to memory, which suits batches and small products. split/guard.cuh has the numerical
// argument.

#define ROWS 128
#define COLUMNS 128

#include "last_wave_reduce.cuh"
#include "split/fallback.cuh"
#include "split/streamed_consumer.cuh"
#include "split/strip_converter.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

constexpr unsigned threads = consumer_threads + StripConverter::threads;
constexpr unsigned pipeline_stages = 2;

/// Its number follows that of consumers_barrier().
constexpr NamedBarrier<StripConverter::threads> producers_barrier{10};

using Pipelines = StreamedPipelines<pipeline_stages>;

__device__ FloatPipeline<pipeline_stages> floats_of_b(const HopperSharedStorage& shared) {
  static_assert(Pipelines::bytes + pipeline_stages * (float_tile_bytes + 16) <= pipeline_bytes);
  return FloatPipeline<pipeline_stages>(shared.pipeline + Pipelines::bytes);
}

/// A producer warpgroup. It converts half of each tile of B, and loads the floats of A or of B.
class Producer {
 public:
  __device__ Producer(const Problem& problem, HopperSharedStorage& shared, bool loads_a)
      : problem_(problem),
        shared_(shared),
        loads_a_(loads_a),
        pipelines_(shared),
        floats_(floats_of_b(shared)),
        loader_(problem, loads_a, loads_a ? pipelines_.floats : floats_) {}

  /// B is loaded one chunk further ahead than A, since it is converted on the way.
  __device__ void run() {
    const gemm::GemmParams& params = problem_.params;
#pragma unroll 1
    for (unsigned ahead = loads_a_ ? 1 : 2; ahead != 0; --ahead) loader_.load_next(true);
    for (unsigned i = blockIdx.x; i < problem_.schedule.jobs(); i += gridDim.x) {
      const gemm::TileJob job = problem_.job(i);
      const StripReader reader(problem_.b_of(job), params.b,
                               {StripConverter::row(0), StripConverter::row(1)});
      for (unsigned left = chunks_of(job.range.count); left != 0; --left) {
        const unsigned stage = is_wanted_ ? convert(reader) : pipelines_.scaled.producer_acquire();
        // Copies must land before the last arrival, after which the fallback reuses the memory.
        if (!is_wanted_) loader_.drain();
        hopper::mbarrier_arrive(pipelines_.scaled.full_barrier(stage));
        // Consumers that have quit still pass over A's stages.
        if (is_wanted_ || loads_a_) loader_.load_next(is_wanted_);
      }
    }
    loader_.drain();
  }

 private:
  /// Converts the next tile of B, and returns its stage. It clears `is_wanted_` once the
  /// consumers have quit.
  __device__ unsigned convert(const StripReader& reader) {
    const bool is_leader = threadIdx.x == consumer_threads;
    const bool is_over = have_quit(shared_, both_consumers, is_leader);
    const unsigned from = floats_.consumer_wait();
    StripConverter converter(reader.read(floats_.tile(from)), producers_barrier);
    is_wanted_ = !converter.survey(&shared_.ranges[2 * from], is_over);
    if (is_leader) floats_.consumer_release(from);
    const unsigned stage = pipelines_.scaled.producer_acquire();
    converter.write(tile_in(shared_, stage), plain_binades_);
    hopper::fence_async_proxy();
    return stage;
  }

  const Problem& problem_;
  HopperSharedStorage& shared_;
  bool loads_a_;
  Pipelines pipelines_;
  FloatPipeline<pipeline_stages> floats_;
  FloatLoader<pipeline_stages> loader_;
  int plain_binades_ = uniform(plain_binades_of(problem_.params.k));
  bool is_wanted_ = true;  ///< Until the consumers quit.
};

}  // namespace

extern "C" __global__ void __launch_bounds__(threads, 1)
    matmul(const float* a, const float* b, float* c, float* partials,
           const __grid_constant__ gemm::GemmParams params,
           const __grid_constant__ gemm::TileSchedule schedule) {
  using Consumer = StreamedConsumer<true, pipeline_stages>;
  extern __shared__ __align__(1024) HopperSharedStorage storage[];  // The swizzle's period.
  HopperSharedStorage& shared = storage[0];
  const Problem problem{a, b, c, partials, params, schedule};
  Fallback<Consumer::OwnSubtile> fallback(problem, shared);
  if (threadIdx.x == 0) fallback.init();
  if (threadIdx.x == 64) floats_of_b(shared).init_barriers_alone(128, 1);
  Pipelines(shared).init_barriers(StripConverter::threads);
  let_next_kernel_start();

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup >= 2) {
    hopper::shrink_registers<80>();
    Producer(problem, shared, warpgroup == 2).run();
    if (warpgroup == 2 && fallback.end_producing()) fallback.produce();
  } else {
    hopper::grow_registers<176>();
    if (fallback.end_consuming(run_jobs(problem, shared, Consumer(problem, shared))))
      fallback.consume();
  }
}

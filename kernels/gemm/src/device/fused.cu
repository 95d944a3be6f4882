// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores, with the split fused into the
// mainloop. One producer warpgroup converts tiles of A and another those of B, and two consumer
// warpgroups multiply them in tiles of 128 x 128. A and B are never written back to memory, which
// suits batches and products that use an operand only a few times. split/guard.cuh has the
// numerical argument.
//
// Converting a tile takes twice as long as multiplying two. So the kernel may be launched in
// clusters, whose four blocks take 2 x 2 tiles of C. The two blocks that need a tile of A or B then
// take turns to convert it, and send it to each other.

#define ROWS 128
#define COLUMNS 128

#include "common/cluster.cuh"
#include "last_wave_reduce.cuh"
#include "split/consumer.cuh"
#include "split/convert.cuh"
#include "split/fallback.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

constexpr unsigned threads = consumer_threads + 2 * converter_threads;

/// The number of blocks that use each tile.
__device__ unsigned sharers() { return hopper::cluster_size() == 1 ? 1 : cluster_side; }

/// The bit of the rank that differs between the two blocks that share a tile. A cluster's ranks go
/// down its square of tiles, and then across.
__device__ unsigned partner_bit(bool of_a) { return of_a ? cluster_side : 1; }

/// A stage is empty when the warps of all its sharers have read it. Even stages hold tiles of A.
struct SharedPipeline : Pipeline {
  using Pipeline::Pipeline;

  __device__ void consumer_release(unsigned stage) const {
    __syncwarp();
    const unsigned lane = threadIdx.x % 32;
    if (lane < sharers()) {
      hopper::mbarrier_arrive_in(hopper::cluster_rank() ^ lane * partner_bit(stage % 2 == 0),
                                 empty_barrier(stage));
    }
  }
};

/// A producer warpgroup. Each of the two fills every second stage.
class Producer {
 public:
  __device__ Producer(HopperSharedStorage& shared, bool of_a)
      : shared_(shared), pipeline_(shared.pipeline), of_a_(of_a) {
    if (!of_a) pipeline_.skip();
  }

  __device__ void run(const Problem& problem) {
    const gemm::GemmParams& params = problem.params;
    for (unsigned i = blockIdx.x; i < problem.schedule.jobs(); i += gridDim.x) {
      const gemm::TileJob job = problem.job(i);
      TileSource source(of_a_ ? problem.a_of(job) : problem.b_of(job), of_a_ ? params.a : params.b,
                        of_a_ ? params.m : params.n, of_a_ ? job.coord.row : job.coord.column,
                        job.range);
      bool has_turn = (hopper::cluster_rank() & partner_bit(of_a_)) == 0;
      for (; source.k_left > 0; source.advance(1), has_turn ^= sharers() != 1) {
        has_turn ? produce(source, params.k) : pipeline_.skip();
        pipeline_.skip();
      }
    }
  }

 private:
  static __device__ bool is_leader() { return threadIdx.x % converter_threads == 0; }
  __device__ unsigned partner() const { return hopper::cluster_rank() ^ partner_bit(of_a_); }

  __device__ void produce(const TileSource& source, Size k) {
    const unsigned stage = pipeline_.next_stage();
    const unsigned full = pipeline_.full_barrier(stage);
    if (!is_wanted_) {
      pipeline_.producer_acquire();
      warpgroup_barrier().sync();  // A thread that fell a whole turn behind would miss its phase.
      if (is_leader()) hopper::mbarrier_arrive(full);
      if (is_leader() && sharers() != 1) hopper::mbarrier_arrive_in(partner(), full);
      return;
    }
    TileSource next = source;
    next.advance(sharers());
    next.prefetch(threadIdx.x % converter_threads);
    with_converter(source, [&](const auto& converter) {
      const bool is_over = have_all_quit();
      converter.convert(
          plain_binades_of(k), shared_.ranges[stage],
          [&] { is_wanted_ = !warpgroup_barrier().any(is_over); },
          [&]() -> ScaledTile& { return tile_in(shared_, pipeline_.producer_acquire()); });
    });
    hopper::fence_async_proxy();
    warpgroup_barrier().sync();
    if (!is_leader()) return;
    hopper::mbarrier_arrive(full);
    if (sharers() != 1)
      hopper::tma_send_bulk(partner(), pipeline_.address(stage), sizeof(ScaledTile), full);
  }

  /// Whether no consumer in either block needs more tiles. Only the leader asks.
  __device__ bool have_all_quit() const {
    return have_quit(shared_, both_consumers, is_leader()) &&
           (sharers() == 1 ||
            hopper::atomic_read_in(partner(), hopper::shared_address(&shared_.quitters)) ==
                both_consumers);
  }

  HopperSharedStorage& shared_;
  Pipeline pipeline_;
  bool of_a_;
  bool is_wanted_ = true;
};

/// No block may use another's shared memory before that has started, or after it has gone on to its
/// fallback.
__device__ void wait_for_cluster() {
  __syncwarp();
  if (sharers() != 1) hopper::cluster_sync();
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
  Pipeline(shared.pipeline).init_barriers(1, sharers() * consumer_threads / 32);
  wait_for_cluster();
  let_next_kernel_start();

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup >= 2) {
    hopper::shrink_registers<96>();
    Producer(shared, warpgroup == 2).run(problem);
    wait_for_cluster();
    if (warpgroup == 2 && fallback.end_producing()) fallback.produce();
  } else {
    hopper::grow_registers<160>();
    const bool has_left_work =
        run_jobs(problem, shared, Consumer<1, SharedPipeline>(problem, shared));
    wait_for_cluster();
    if (fallback.end_consuming(has_left_work)) fallback.consume();
  }
}

// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores, with split.cu's two kernels in one.
// Each tile of A and B is still converted only once, into the workspace, but by a warpgroup that
// works beside the consumers. split/guard.cuh has the numerical argument.
//
// The blocks take the tiles to pack from one queue, and load a tile once its flag is set. A block
// takes tickets at least up to those that its own consumers need, and finishes their tiles without
// waiting for another block. So there is no deadlock, however few blocks are resident.

#define ROWS 128
#define COLUMNS 128

#include "last_wave_reduce.cuh"
#include "split/consumer.cuh"
#include "split/fallback.cuh"
#include "split/load_tile.cuh"
#include "split/packer.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

constexpr unsigned threads = consumer_threads + converter_threads + 128;

/// The last stage's memory holds this pipeline's barriers, and then the Packer's storage.
using ShortPipeline = hopper::Pipeline<stages - 1, stage_bytes>;
constexpr unsigned packer_offset = (stages - 1) * stage_bytes + 128;
static_assert(packer_offset + sizeof(Packer::Storage) <= stages * stage_bytes);

/// How many of the next chunks, up to `most` and 16, are packed in both operands. `of_a` and `of_b`
/// are the first one's tiles. The whole warp asks.
__device__ unsigned packed_chunks(const PackQueue& queue, unsigned of_a, unsigned of_b,
                                  unsigned most) {
  const unsigned chunk = threadIdx.x % 16;
  const unsigned tile = (threadIdx.x % 32 < 16 ? of_a : of_b) + chunk;
  const unsigned flags = __ballot_sync(~0U, chunk < most && load_acquire(queue.flag(tile)) != 0);
  __syncwarp();
  hopper::fence_async_proxy_global();
  return __ffs(~(flags & flags >> 16)) - 1;
}

/// The loop of the warp that feeds the consumers. Once they have quit, it waits for no more tiles.
__device__ void load_tiles(const Problem& problem, const PackQueue& queue, const Packer& packer,
                           const HopperSharedStorage& shared, ShortPipeline pipeline) {
  const bool is_leader = threadIdx.x % 32 == 0;
  const PackOrder order = packer.order();
  for (unsigned i = blockIdx.x; i < problem.schedule.jobs(); i += gridDim.x) {
    const gemm::TileJob job = problem.job(i);
    const unsigned first = job.range.first / chunk_k;
    const unsigned of_a =
        queue.index_of({true, queue.a.panel(job.product, job.coord.row), first}, order.chunks);
    const unsigned of_b =
        queue.index_of({false, queue.b.panel(job.product, job.coord.column), first}, order.chunks);
    const PackWave wave = order.wave(i / order.wave_jobs);
    if (is_leader) packer.need_tickets(wave.end_of_step(0));

    for (unsigned step = 0, steps = chunks_of(job.range.count); step != steps;) {
      const bool is_wanted = !__any_sync(~0U, have_quit(shared, both_consumers, is_leader));
      const unsigned end =
          is_wanted ? step + packed_chunks(queue, of_a + step, of_b + step, steps - step) : steps;
      for (; step != end; ++step) {
        if (!is_leader) continue;
        load_tile(pipeline, queue.tile(of_a + step), is_wanted);
        load_tile(pipeline, queue.tile(of_b + step), is_wanted);
        packer.need_tickets(wave.end_of_step(step + 1));
      }
    }
  }
  if (is_leader) packer.need_tickets(~0U);
}

}  // namespace

/// Zeroes the counters of a PackQueue. Unlike a memset, it lets the next kernel start meanwhile.
extern "C" __global__ void matmul_reset(unsigned* counters, unsigned count) {
  let_next_kernel_start();
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) counters[index] = 0;
}

/// Blocks beyond the schedule's jobs only pack.
extern "C" __global__ void __launch_bounds__(threads, 1)
    matmul(const float* a, const float* b, float* c, float* partials,
           const __grid_constant__ gemm::GemmParams params,
           const __grid_constant__ gemm::TileSchedule schedule,
           const __grid_constant__ PackQueue queue) {
  extern __shared__ __align__(1024) HopperSharedStorage storage[];  // The swizzle's period.
  HopperSharedStorage& shared = storage[0];
  const Problem problem{a, b, c, partials, params, schedule};
  const ShortPipeline pipeline(shared.pipeline);
  Packer packer(problem, queue, shared,
                reinterpret_cast<Packer::Storage&>(shared.pipeline[packer_offset]));
  Fallback<Subtile<1>> fallback(problem, shared);
  if (threadIdx.x == 32) packer.init();
  if (threadIdx.x == 0) fallback.init();
  pipeline.init_barriers(1, consumer_threads);
  wait_for_previous_kernel();
  let_next_kernel_start();

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup == 2) {
    hopper::shrink_registers<112>();
    packer.convert_tiles();
  } else if (warpgroup == 3) {
    hopper::shrink_registers<80>();
    const unsigned warp = uniform(threadIdx.x % 128 / 32);
    if (warp == 0) load_tiles(problem, queue, packer, shared, pipeline);
    if (warp == 1) packer.take_tickets();
    if (threadIdx.x % 128 == 64) packer.store_tiles();
    __syncwarp();
    if (fallback.end_producing()) fallback.produce();
  } else {
    hopper::grow_registers<160>();
    if (fallback.end_consuming(
            run_jobs(problem, shared, Consumer<1, ShortPipeline>(problem, shared))))
      fallback.consume();
  }
}

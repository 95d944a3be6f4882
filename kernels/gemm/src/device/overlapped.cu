// FP32 C = alpha A B + beta C on Hopper's FP16 tensor cores, with split.cu's two kernels in one.
// Each tile of A and B is still converted only once, into the workspace, but by a warpgroup that
// works beside the consumers. split/guard.cuh has the numerical argument.
//
// The blocks take the tiles to pack from one queue, and load a chunk once a counter says that all
// its tiles are there. A block packs for as long as its own consumers want tiles, and its packing
// waits for no other block. So there is no deadlock, however few blocks are resident.

#include "common/counter.cuh"
#include "common/tma.cuh"
#include "split/consumer.cuh"
#include "split/convert.cuh"
#include "split/fallback.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

constexpr unsigned threads = consumer_threads + converter_threads + 128;

/// The last stage's memory holds the Outbox.
using ShortPipeline = hopper::Pipeline<stages - 1, stage_bytes>;

/// A pipeline of one stage, from the converter warpgroup to the warp that stores its tiles.
struct Outbox {
  using Pipeline = hopper::Pipeline<1, sizeof(ScaledTile)>;

  ScaledTile tile;
  unsigned long long barriers[2];

  /// The block's latest places in the queue. They are taken two tiles ahead.
  unsigned tickets[4];

  __device__ unsigned& ticket(unsigned number) { return tickets[number % 4]; }
};
static_assert(128 + sizeof(Outbox) <= stage_bytes);

__device__ TileSource source_of(const Problem& problem, const PackQueue& queue, unsigned ticket) {
  const gemm::GemmParams& params = problem.params;
  const unsigned row_tile = ticket % queue.chunk_tiles;
  const unsigned step = ticket / queue.chunk_tiles;
  const unsigned product = step / queue.chunks;
  const Size first = Size{step % queue.chunks} * chunk_k;
  const bool in_a = row_tile < queue.a_tiles;
  return {in_a ? params.batch.a.of(problem.a, product) : params.batch.b.of(problem.b, product),
          in_a ? params.a : params.b,
          in_a ? params.m : params.n,
          in_a ? row_tile : row_tile - queue.a_tiles,
          {first, params.k - first}};
}

/// The converter warpgroup's loop.
__device__ void convert_tiles(const Problem& problem, const PackQueue& queue,
                              HopperSharedStorage& shared, Outbox& outbox) {
  Outbox::Pipeline pipeline(&outbox);
  const auto synchronize = [&] {
    pipeline.producer_acquire();
    warpgroup_barrier().sync();
  };
  for (unsigned number = 0; outbox.ticket(number) < queue.size; ++number) {
    with_converter(source_of(problem, queue, outbox.ticket(number)), [&](const auto& converter) {
      converter.convert(plain_binades_of(problem.params.k), shared.ranges[number % 2], synchronize,
                        outbox.tile);
    });
    hopper::fence_async_proxy();
    hopper::mbarrier_arrive(pipeline.full_barrier(0));
  }
}

/// The loop of the warp that takes tickets, prefetches their floats, and stores the converted
/// tiles.
__device__ void store_tiles(const Problem& problem, const PackQueue& queue,
                            const HopperSharedStorage& shared, Outbox& outbox) {
  Outbox::Pipeline pipeline(&outbox);
  const bool is_leader = threadIdx.x % 32 == 0;
  const auto prefetch = [&](unsigned ticket) {
    if (ticket >= queue.size) return;
    const TileSource source = source_of(problem, queue, ticket);
    for (unsigned thread = threadIdx.x % 32; thread < converter_threads; thread += 32)
      source.prefetch(thread);
  };
  prefetch(outbox.ticket(1));
  for (unsigned number = 0, ticket; (ticket = outbox.ticket(number)) < queue.size; ++number) {
    if (is_leader) {
      const bool is_over = have_quit(shared, both_consumers);
      outbox.ticket(number + 2) = is_over ? queue.size : atomicAdd(queue.next_ticket, 1);
    }
    __syncwarp();
    prefetch(outbox.ticket(number + 2));
    if (is_leader) {
      pipeline.consumer_wait();
      hopper::tma_store_bulk(queue.tile(ticket), pipeline.address(0), sizeof(ScaledTile));
      hopper::tma_wait_until_read();
      pipeline.consumer_release(0);
      hopper::tma_wait_until_stored();
      increment_release(queue.packed + ticket / queue.chunk_tiles);
    }
    __syncwarp();
  }
}

/// How many of these steps are packed, in a row from the first, and up to 32. The whole warp asks.
__device__ unsigned packed_steps(const PackQueue& queue, unsigned first, unsigned end) {
  const unsigned step = first + threadIdx.x % 32;
  const bool is_packed =
      step < end && load_acquire(queue.packed + step) == queue.chunk_tiles.value();
  const unsigned count = __clz(~__brev(__ballot_sync(~0U, is_packed)));
  __syncwarp();
  hopper::fence_async_proxy_global();
  return count;
}

/// The loop of the warp that feeds the consumers. Once they have quit, it waits for no more tiles.
__device__ void load_tiles(const Problem& problem, const PackQueue& queue,
                           const HopperSharedStorage& shared, ShortPipeline pipeline) {
  const bool is_leader = threadIdx.x % 32 == 0;
  const auto load = [&](unsigned ticket, bool is_wanted) {
    const unsigned stage = pipeline.producer_acquire();
    if (!is_wanted) return hopper::mbarrier_arrive(pipeline.full_barrier(stage));
    hopper::tma_load_bulk(pipeline.address(stage), queue.tile(ticket), sizeof(ScaledTile),
                          pipeline.full_barrier(stage));
  };
  for (unsigned i = blockIdx.x; i < problem.schedule.jobs(); i += gridDim.x) {
    const gemm::TileJob job = problem.job(i);
    unsigned step = job.product * queue.chunks.value();
    for (const unsigned end = step + chunks_of(problem.params.k); step != end;) {
      const bool is_wanted = !__any_sync(~0U, have_quit(shared, both_consumers, is_leader));
      for (unsigned left = is_wanted ? packed_steps(queue, step, end) : end - step; left != 0;
           --left, ++step) {
        if (!is_leader) continue;
        load(step * queue.chunk_tiles.value() + job.coord.row, is_wanted);
        load(step * queue.chunk_tiles.value() + queue.a_tiles + job.coord.column, is_wanted);
      }
    }
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(threads, 1)
    matmul(const float* a, const float* b, float* c,
           const __grid_constant__ gemm::GemmParams params,
           const __grid_constant__ gemm::TileSchedule schedule,
           const __grid_constant__ PackQueue queue) {
  extern __shared__ __align__(1024) HopperSharedStorage storage[];  // The swizzle's period.
  HopperSharedStorage& shared = storage[0];
  auto& outbox = reinterpret_cast<Outbox&>(shared.pipeline[(stages - 1) * stage_bytes + 128]);
  const Problem problem{a, b, c, nullptr, params, schedule};
  const ShortPipeline pipeline(shared.pipeline);
  Fallback<Subtile<1>> fallback(problem, shared);
  if (threadIdx.x == 32) {
    for (unsigned number = 0; number < 2; ++number)
      outbox.ticket(number) = atomicAdd(queue.next_ticket, 1);
    outbox.tile.padding = 0;
    Outbox::Pipeline(&outbox).init_barriers_alone(converter_threads, 1);
  }
  if (threadIdx.x == 0) fallback.init();
  pipeline.init_barriers(1, consumer_threads);

  const unsigned warpgroup = hopper::warpgroup();
  if (warpgroup >= 2) {
    hopper::shrink_registers<96>();
    if (warpgroup == 2) return convert_tiles(problem, queue, shared, outbox);
    if (threadIdx.x % 128 / 32 == 0) load_tiles(problem, queue, shared, pipeline);
    if (threadIdx.x % 128 / 32 == 1) store_tiles(problem, queue, shared, outbox);
    if (fallback.end_producing()) fallback.produce();
  } else {
    hopper::grow_registers<160>();
    if (fallback.end_consuming(
            run_jobs(problem, shared, Consumer<1, ShortPipeline>(problem, shared))))
      fallback.consume();
  }
}

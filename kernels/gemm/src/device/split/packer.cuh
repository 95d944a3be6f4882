// The threads with which a block of overlapped.cu packs tiles into the workspace. One warp takes
// tickets, a warpgroup converts their tiles, and one thread stores those and sets their flags.
#pragma once

#include "common/counter.cuh"
#include "common/pipeline.cuh"
#include "common/tma.cuh"
#include "convert.cuh"
#include "job_loop.cuh"
#include "pack_order.hpp"

namespace ptxrt::ops::split {

class Packer {
 public:
  /// A ticket's tile.
  struct Task {
    static constexpr unsigned none = ~0U;

    TileSource source;
    unsigned index;  ///< In the PackQueue, or `none` after the last task.
  };

  /// How many tasks may wait, while their floats are prefetched.
  static constexpr unsigned task_slots = 2;

  /// Two pipelines, each with its barriers.
  struct Storage {
    ScaledTile tile;
    unsigned long long tile_barriers[2];
    Task tasks[task_slots];
    unsigned long long task_barriers[2 * task_slots];
    unsigned needed_tickets;
  };

  __device__ Packer(const Problem& problem, const PackQueue& queue, HopperSharedStorage& shared,
                    Storage& storage)
      : problem_(problem), queue_(queue), shared_(shared), storage_(storage) {}

  /// One thread calls this, before a barrier of the block.
  __device__ void init() const {
    storage_.tile.padding = 0;
    storage_.needed_tickets = 0;
    outbox_.init_barriers_alone(converter_threads, 1);
    tasks_.init_barriers_alone(1, converter_threads + 1);
  }

  __device__ PackOrder order() const {
    return {problem_.schedule, queue_.a, queue_.b,
            static_cast<unsigned>(chunks_of(problem_.params.k)), queue_.wave_jobs};
  }

  /// Says that the block's consumers now need the tickets before `end`. The packing stays just
  /// ahead of those, so that its tiles are still in L2 when they are loaded.
  __device__ void need_tickets(unsigned end) const { atomicExch(&storage_.needed_tickets, end); }

  /// The loop of the warp that makes tickets into tasks, and prefetches their floats.
  __device__ void take_tickets() {
    const PackOrder order = this->order();
    PackWave wave = order.wave(0);
    for (unsigned number = 0, ticket = 0;;) {
      const unsigned slot = tasks_.producer_acquire();
      TilePlace place;
      do {
        ticket = uniform(is_leader() ? ticket_after(ticket) : 0);
        while (ticket >= wave.end_ticket()) {
          if (wave.is_last) return end_tasks(slot);
          wave = order.wave(++number);
        }
        place = wave.place(ticket);
      } while (place.chunk >= order.chunks);

      const Task task{source_of(place), queue_.index_of(place, order.chunks)};
      if (is_leader()) {
        storage_.tasks[slot] = task;
        hopper::mbarrier_arrive(tasks_.full_barrier(slot));
      }
      for (unsigned thread = threadIdx.x % 32; thread < converter_threads; thread += 32)
        task.source.prefetch(thread);
    }
  }

  /// The converter warpgroup's loop.
  __device__ void convert_tiles() {
    const auto synchronize = [&] {
      outbox_.producer_acquire();
      warpgroup_barrier().sync();
    };
    for (unsigned number = 0;; ++number) {
      const Task task = next_task();
      if (uniform(task.index) == Task::none) return;
      with_converter<Caching::streaming>(task.source, [&](const auto& converter) {
        converter.convert(plain_binades_of(problem_.params.k), shared_.ranges[number % 2],
                          synchronize, storage_.tile);
      });
      hopper::fence_async_proxy();
      hopper::mbarrier_arrive(outbox_.full_barrier(0));
    }
  }

  /// The loop of the thread that stores the tiles.
  __device__ void store_tiles() {
    for (unsigned index; (index = next_task().index) != Task::none;) {
      outbox_.consumer_wait();
      hopper::tma_store_bulk(queue_.tile(index), outbox_.address(0), sizeof(ScaledTile));
      hopper::tma_wait_until_read();
      outbox_.consumer_release(0);
      hopper::tma_wait_until_stored();
      increment_release(queue_.flag(index));
    }
  }

 private:
  static __device__ bool is_leader() { return threadIdx.x % 32 == 0; }

  /// Waits until the block's `last` ticket is nearly needed, and takes the next. Once the consumers
  /// have quit, that is beyond the end.
  __device__ unsigned ticket_after(unsigned last) const {
    const unsigned lead = 2 * queue_.wave_jobs;
    while (last >= lead && last - lead >= atomicOr(&storage_.needed_tickets, 0)) __nanosleep(200);
    return have_quit(shared_, both_consumers) ? ~0U : atomicAdd(queue_.next_ticket(), 1);
  }

  __device__ TileSource source_of(TilePlace place) const {
    const gemm::GemmParams& params = problem_.params;
    const unsigned row_tiles = place.in_a ? queue_.a.row_tiles : queue_.b.row_tiles;
    const unsigned product = place.panel / row_tiles;
    const Size first = Size{place.chunk} * chunk_k;
    return {place.in_a ? params.batch.a.of(problem_.a, product)
                       : params.batch.b.of(problem_.b, product),
            place.in_a ? params.a : params.b,
            place.in_a ? params.m : params.n,
            place.panel % row_tiles,
            {first, params.k - first}};
  }

  __device__ void end_tasks(unsigned slot) const {
    if (!is_leader()) return;
    storage_.tasks[slot].index = Task::none;
    hopper::mbarrier_arrive(tasks_.full_barrier(slot));
  }

  __device__ Task next_task() {
    const unsigned slot = tasks_.consumer_wait();
    const Task task = storage_.tasks[slot];
    tasks_.consumer_release(slot);
    return task;
  }

  const Problem& problem_;
  const PackQueue& queue_;
  HopperSharedStorage& shared_;
  Storage& storage_;
  hopper::Pipeline<1, sizeof(ScaledTile)> outbox_{&storage_.tile};
  hopper::Pipeline<task_slots, sizeof(Task)> tasks_{storage_.tasks};
};

}  // namespace ptxrt::ops::split

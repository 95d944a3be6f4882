// How a consumer warpgroup of Hopper's FP16-split kernels goes through its block's jobs. Blocks are
// persistent, one per SM, and take jobs in turn.
#pragma once

#include "common/mbarrier.cuh"
#include "common/named_barrier.cuh"
#include "common/warpgroup.cuh"
#include "finish.cuh"

// NVRTC 12.0 crashes unless it is told to inline run_jobs(). CUDA 13 inlines it anyway, and forcing
// that would change the order of the kernels' instructions, which are tuned with CUDA 13.
#if __CUDACC_VER_MAJOR__ < 13
#define INLINE_JOB_LOOP __forceinline__
#else
#define INLINE_JOB_LOOP inline
#endif

namespace ptxrt::ops::split {

__device__ inline ScaledTile& tile_in(HopperSharedStorage& shared, unsigned stage) {
  return *reinterpret_cast<ScaledTile*>(shared.pipeline + stage * stage_bytes);
}

/// The index in the schedule of the block's job with this number.
__device__ inline unsigned job_index(unsigned number) { return blockIdx.x + number * gridDim.x; }

/// Whether the consumer warpgroups with these bits have all quit, so that a producer need not make
/// their tiles. A thread that does not ask gets false.
__device__ inline bool have_quit(const HopperSharedStorage& shared, unsigned warpgroups,
                                 bool asks = true) {
  unsigned quitters = 0;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p atom.shared.or.b32 %0, [%1], 0; }"
               : "+r"(quitters)
               : "r"(hopper::shared_address(&shared.quitters)), "r"(unsigned{asks}));
  return (quitters & warpgroups) == warpgroups;
}

constexpr unsigned both_consumers = 0b11;

/// Prefetches a job's part of C if the epilogue will read it, and returns its count of chunks.
template <unsigned Subtiles>
__device__ inline unsigned start_job(const Problem& problem, unsigned number) {
  const gemm::TileSchedule& schedule = problem.schedule;
  const unsigned index = job_index(number);
  if (problem.params.beta == 0 && index < schedule.whole_tiles &&
      schedule.fold.part == gemm::Part::whole)
    return chunks_of(problem.params.k);
  const gemm::TileJob job = problem.job(index);
  constexpr unsigned columns = Subtiles * packed_rows;
  Subtile<Subtiles>(problem, job, 0)
      .epilogue()
      .template prefetch<packed_rows, columns, consumer_threads>(Size{job.coord.row} * packed_rows,
                                                                 Size{job.coord.column} * columns);
  return chunks_of(job.range.count);
}

/// What a warpgroup has made of one job. Its first thread keeps the record in shared memory.
class JobResult {
 public:
  /// Every product outside the chunks from `first` to `end` is zero.
  __device__ JobResult(HopperSharedStorage& shared, unsigned number, unsigned first, unsigned end)
      : shared_(shared), record_(shared.unfinished[number][threadIdx.x / 128]) {
    if (threadIdx.x % 128 == 0) record_ = {0, first, end};
  }

  /// Finishes the warpgroup's share of subtile number `index`.
  template <class Subtile>
  __device__ void finish(const Subtile& subtile, unsigned index, GuardedSums& sums) {
    if (!subtile.is_inside()) return;
    const auto vote = [](bool condition) { return warpgroup_barrier().any(condition); };
    const Outcome outcome = subtile.finish(sums, shared_.store_buffers[threadIdx.x / 32], vote);
    if (outcome != Outcome::stored && threadIdx.x % 128 == 0) record_.subtiles |= 1U << index;
    worst_ = outcome > worst_ ? outcome : worst_;
  }

  __device__ Outcome worst() const { return worst_; }

 private:
  HopperSharedStorage& shared_;
  Unfinished& record_;
  Outcome worst_ = Outcome::stored;
};

/// Calls `consumer.multiply(number)` for each job, and returns true in some thread if any is left
/// unfinished. On data where most jobs fail the guard the tensor cores' work would be wasted, so
/// the warpgroup quits: for each further job it calls `consumer.pass_over(number)`, which releases
/// the job's tiles unread.
template <class Consumer>
__device__ INLINE_JOB_LOOP bool run_jobs(const Problem& problem, HopperSharedStorage& shared,
                                         Consumer consumer) {
  unsigned done = 0;
  const auto is_leader = [] { return threadIdx.x % 128 == 0; };
  const auto failed_jobs = [&]() -> unsigned& { return shared.failed_jobs[threadIdx.x / 128]; };
  if (is_leader()) failed_jobs() = 0;
  for (bool quits = false; !quits; ++done) {
    if (job_index(done) >= problem.schedule.jobs()) return is_leader() && failed_jobs() != 0;
    const Outcome outcome = consumer.multiply(done);
    if (outcome == Outcome::stored) continue;
    const bool is_mostly_failing = is_leader() && 4 * ++failed_jobs() > 3 * (done + 1);
    quits =
        warpgroup_barrier().any(is_mostly_failing && (done != 0 || outcome == Outcome::hopeless));
  }
  if (is_leader()) atomicOr(&shared.quitters, 1U << threadIdx.x / 128);
  for (; job_index(done) < problem.schedule.jobs(); ++done) {
    consumer.pass_over(done);
    if (is_leader()) shared.unfinished[done][threadIdx.x / 128] = {~0U, 0, ~0U};
  }
  return true;
}

}  // namespace ptxrt::ops::split

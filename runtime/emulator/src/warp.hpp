#pragma once

#include <optional>

#include "async_copies.hpp"
#include "bulk_stores.hpp"
#include "path_scheduler.hpp"
#include "sanitizer/register_shadow.hpp"

namespace ptxrt::emulator {

class Block;
class Sanitizer;

/// A block has 16 named barriers. The emulator adds one for each warpgroup, and numbers the two
/// halves of the cluster's barrier after those.
constexpr unsigned named_barrier_count = 16;
constexpr unsigned block_barrier_count = named_barrier_count + 8;
constexpr unsigned cluster_arrive = block_barrier_count;
constexpr unsigned cluster_wait = cluster_arrive + 1;

constexpr unsigned warpgroup_warps = 4;

/// What a warp, a block or a cluster did with its time slices, from least to most.
enum class Progress {
  blocked,  ///< It only waited at barriers and in mbarrier.try_wait.
  quiet,    ///< It ran a little, but showed no sign of getting on.
  polled,   ///< It spun on global memory, which another block may yet change.
  worked,
};

/// The tally of the predicates that threads bring to bar.red.
struct BarrierVote {
  unsigned true_count = 0;
  unsigned thread_count = 0;
};

/// The arrival of some lanes at one of the block's barriers.
struct Arrival {
  unsigned barrier = 0;
  unsigned threads = 0;  ///< The barrier's thread count; 0 for the whole block.
  bool waits = true;
  BarrierVote vote{};
};

/// "barrier 3", or the name of one of the emulator's own.
std::string barrier_name(unsigned barrier);

/// The deadlock message for a thread at barrier `own`, while other threads wait at `others`.
std::string barrier_mismatch_message(unsigned own, unsigned others);

/// Up to 32 threads. warp.cpp runs them, and warp_calls.cpp has their calls and returns.
class Warp {
 public:
  Warp(Block& block, unsigned first_thread);

  // What a Block calls.

  void start();
  [[nodiscard]] bool can_run() const { return !ready_.empty(); }
  [[nodiscard]] bool finished() const { return live_ == 0; }

  /// Runs one time slice of up to `most` instructions, and returns how many it ran.
  std::uint64_t run(std::uint64_t most);

  [[nodiscard]] Progress progress() const { return progress_; }  ///< In the last time slice.

  /// The whole warp's arrival, once every lane that has not exited is at the same barrier.
  [[nodiscard]] std::optional<Arrival> arrival() const;
  void pass_barrier(const BarrierVote& vote);

  /// Throws a Failure if the lanes wait for each other, or at different barriers.
  void require_converged() const;

  /// Throws a Failure at the position of a lane that waits at a barrier, or that can run.
  [[noreturn]] void fail_waiting(const std::string& reason) const;
  [[noreturn]] void fail_running(const std::string& reason) const;

  [[noreturn]] void fail_at_mbarrier() const;

  // What instruction handlers call.

  RegisterRow& operator[](Slot slot) { return rows_[slot]; }

  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] unsigned number() const { return first_thread_ / warp_size; }
  [[nodiscard]] std::uint32_t next_instruction() const { return current_.pc; }
  [[nodiscard]] std::uint64_t clock() const { return clock_ + slice_used_; }
  [[nodiscard]] Block& block() const { return block_; }

  /// Null unless the launch is sanitized.
  [[nodiscard]] Sanitizer* sanitizer() const { return sanitizer_; }
  RegisterShadow& shadow() { return shadow_; }
  AddressTranslator& memory() { return memory_; }
  AsyncCopies& copies(unsigned lane) { return copies_.at(lane); }
  BulkStores& bulk_stores(unsigned lane) { return bulk_stores_.at(lane); }

  void branch(LaneMask lanes, std::uint32_t target);
  void exit(LaneMask lanes);
  void call(LaneMask lanes, const Routine& callee, const CallingConvention& convention);
  void return_from_call(LaneMask lanes);

  void wait_at_barrier(LaneMask lanes, const Arrival& arrival);
  [[nodiscard]] const BarrierVote& last_vote() const { return vote_; }

  /// Has each lane put in a value and wait for the lanes of its member mask. Once they have all
  /// arrived, the next instruction runs for them and may read exchanged().
  void sync_lanes(LaneMask lanes, const RegisterRow& values, const RegisterRow& members);
  [[nodiscard]] std::uint64_t exchanged(unsigned lane) const { return exchanged_[lane]; }
  [[nodiscard]] LaneMask synced_lanes() const { return synced_; }
  [[nodiscard]] LaneMask members(unsigned lane) const { return members_[lane] & live_; }

  /// Has the lanes wait for the rest of the warp, and then run the next instruction together.
  void converge(LaneMask lanes);

  /// Notes an instruction that may be part of a spin-wait. A few of those end the time slice.
  void pause() {
    polls_left_ -= polls_left_ != 0 ? 1 : 0;
    if (polls_left_ == 0) slice_end_ = 0;
  }

  /// As pause(), for a read of memory that another thread may change.
  void poll_memory() {
    polled_ = true;
    pause();
  }

  /// Notes a change to an atomic or an mbarrier, which shows that the warp is not just spinning.
  void note_signal() { signalled_ = true; }

  /// Ends the time slice, since a lane's mbarrier.try_wait has failed.
  void await_mbarrier(unsigned lane, const MemoryAccess& mbarrier);

  /// Names the lane that a Failure from the current instruction is reported for.
  void set_fault_lane(unsigned lane) { fault_lane_ = lane; }

  /// "thread (1, 0, 0), PTX line 7: `what`", and the callers, for the current instruction.
  [[nodiscard]] std::string describe_fault(unsigned lane, const std::string& what) const {
    return describe_fault(lane, current_.pc - 1, what);
  }

 private:
  /// What a lane needs to return from a call.
  struct Return {
    const Routine* callee;
    const CallingConvention* convention;  ///< The caller's side of the call.
    std::uint32_t pc;
    std::size_t frame;
    std::size_t stack_before;
  };

  struct Waiting {
    WarpPath path;
    Arrival arrival;
  };

  struct AwaitedMbarrier {
    Segment memory;
    unsigned lane;
    std::uint32_t instruction;
  };

  template <bool Sanitized>
  void run_path();
  Progress judge_slice();
  void use_registers(std::uint32_t depth);
  void schedule(const WarpPath& path);
  void finish_syncs();
  [[nodiscard]] LaneMask releasable_lanes() const;
  [[nodiscard]] std::string describe_fault(unsigned lane, std::uint32_t instruction,
                                           const std::string& what) const;

  void enter(const Routine& routine, std::uint32_t depth, LaneMask lanes);
  [[nodiscard]] std::size_t frame(unsigned lane, std::uint32_t depth) const;
  [[nodiscard]] std::uint64_t special(const SpecialSlot& wanted, std::uint32_t depth,
                                      unsigned lane) const;
  Segment bytes_of(const ValueLocation& location, std::uint32_t depth, unsigned lane);
  void call_system(LaneMask lanes, const Routine& callee, const CallingConvention& convention);

  const Launch& launch_;
  Block& block_;
  Sanitizer* sanitizer_;
  unsigned first_thread_;
  AddressTranslator memory_;
  std::array<AsyncCopies, warp_size> copies_;
  std::array<BulkStores, warp_size> bulk_stores_;

  /// A register file for each call depth. Lanes in different routines at one depth share its rows.
  std::vector<std::vector<RegisterRow>> registers_;
  RegisterRow* rows_ = nullptr;
  RegisterShadow shadow_;
  std::array<std::vector<Return>, warp_size> returns_;

  LaneMask live_ = 0;
  WarpPath current_;
  PathScheduler ready_;
  std::uint64_t limit_ = 0;
  std::vector<Waiting> at_barrier_;
  BarrierVote vote_;
  std::vector<WarpPath> syncing_;
  LaneMask synced_ = 0;
  RegisterRow exchanged_{};
  std::array<LaneMask, warp_size> members_{};
  /// The instruction that each lane synchronises for.
  std::array<const Instruction*, warp_size> collectives_{};

  std::uint64_t clock_ = 0;
  std::uint64_t slice_used_ = 0;  ///< Instructions run in the current time slice.
  std::uint64_t slice_end_ = 0;
  unsigned polls_left_ = 0;
  bool polled_ = false;
  bool signalled_ = false;
  std::optional<AwaitedMbarrier> awaited_;
  Progress progress_ = Progress::worked;
  unsigned fault_lane_ = 0;
};

}  // namespace ptxrt::emulator

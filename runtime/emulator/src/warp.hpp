#pragma once

#include <optional>

#include "async_copies.hpp"
#include "path_scheduler.hpp"
#include "race_check.hpp"

namespace ptxrt::emulator {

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

/// The deadlock message for a thread at barrier `own`, while other threads wait at `others`.
std::string barrier_mismatch_message(unsigned own, unsigned others);

/// Up to 32 threads. warp.cpp runs them, and warp_calls.cpp has their calls and returns.
class Warp {
 public:
  /// `races` is null unless the launch is sanitized.
  Warp(const Launch& launch, const SharedMemory& shared, RaceCheck* races, unsigned first_thread);

  // What a Block calls.

  void start(const Index3& block);
  [[nodiscard]] bool can_run() const { return !ready_.empty(); }
  [[nodiscard]] bool finished() const { return live_ == 0; }

  /// Runs one time slice of up to `most` instructions, and returns how many it ran.
  std::uint64_t run(std::uint64_t most);

  /// The whole warp's arrival, once every lane that has not exited is at the same barrier.
  [[nodiscard]] std::optional<Arrival> arrival() const;
  void pass_barrier(const BarrierVote& vote);

  /// Throws a Failure if the lanes wait for each other, or at different barriers.
  void require_converged() const;

  /// Throws a Failure at the position of a lane that waits at a barrier, or that can run.
  [[noreturn]] void fail_waiting(const std::string& reason) const;
  [[noreturn]] void fail_running(const std::string& reason) const;

  // What instruction handlers call.

  RegisterRow& operator[](Slot slot) { return rows_[slot]; }

  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] unsigned number() const { return first_thread_ / warp_size; }
  [[nodiscard]] std::uint32_t next_instruction() const { return current_.pc; }
  [[nodiscard]] std::uint64_t clock() const { return clock_ + slice_used_; }
  [[nodiscard]] RaceCheck* races() const { return races_; }
  AddressTranslator& memory() { return memory_; }
  AsyncCopies& copies(unsigned lane) { return copies_.at(lane); }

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

  /// Notes an instruction that may be part of a spin-wait. A few of those end the time slice.
  void poll_memory() {
    polls_left_ -= polls_left_ != 0 ? 1 : 0;
    if (polls_left_ == 0) slice_end_ = 0;
  }

  /// Names the lane that a Failure from the current instruction is reported for.
  void set_fault_lane(unsigned lane) { fault_lane_ = lane; }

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

  void run_path();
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
  RaceCheck* races_;
  unsigned first_thread_;
  Index3 block_{};
  AddressTranslator memory_;
  std::array<AsyncCopies, warp_size> copies_;

  /// A register file for each call depth. Lanes in different routines at one depth share its rows.
  std::vector<std::vector<RegisterRow>> registers_;
  RegisterRow* rows_ = nullptr;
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
  unsigned fault_lane_ = 0;
};

}  // namespace ptxrt::emulator

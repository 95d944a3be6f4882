#pragma once

#include <optional>

#include "async_copies.hpp"
#include "path_scheduler.hpp"
#include "race_check.hpp"

namespace ptxrt::emulator {

/// The predicates that threads bring to a barrier.
struct Poll {
  unsigned ayes = 0;
  unsigned voters = 0;
};

/// Of lanes at one of the block's barriers.
struct Arrival {
  unsigned barrier = 0;
  unsigned threads = 0;  ///< How many it expects; 0 for all.
  bool waits = true;
  Poll poll{};
};

/// Why a thread that waits at one barrier cannot go on.
std::string two_barriers(unsigned own, unsigned others);

/// Up to 32 threads. warp.cpp runs them, and warp_calls.cpp takes them into and out of routines.
class Warp {
 public:
  /// `races` is null unless the launch is sanitized.
  Warp(const Launch& launch, const SharedMemory& shared, RaceCheck* races, unsigned first_thread);

  // For the block.

  void start(const Index3& block);
  [[nodiscard]] bool can_run() const { return !ready_.empty(); }
  [[nodiscard]] bool finished() const { return live_ == 0; }

  /// Runs for one turn of up to `most` instructions, and returns how many that was.
  std::uint64_t run(std::uint64_t most);

  /// Set once every lane that has not finished is at the same barrier.
  [[nodiscard]] std::optional<Arrival> arrival() const;
  void pass_barrier(const Poll& poll);

  /// Throws if the lanes wait for each other, or at different barriers.
  void require_united() const;

  /// Each throws a Failure with the place of a lane.
  [[noreturn]] void fail_waiting(const std::string& reason) const;
  [[noreturn]] void fail_running(const std::string& reason) const;

  // For instructions.

  Row& operator[](Slot slot) { return rows_[slot]; }

  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] unsigned number() const { return first_thread_ / warp_size; }
  [[nodiscard]] std::uint32_t next_instruction() const { return current_.next; }
  [[nodiscard]] std::uint64_t clock() const { return clock_ + turn_; }
  [[nodiscard]] RaceCheck* races() const { return races_; }
  Reach& memory() { return memory_; }
  AsyncCopies& copies(unsigned lane) { return copies_.at(lane); }

  void branch(LaneMask lanes, std::uint32_t target);
  void exit(LaneMask lanes);
  void call(LaneMask lanes, const Routine& callee, const Passing& passing);
  void return_from_call(LaneMask lanes);

  void wait_at_barrier(LaneMask lanes, const Arrival& arrival);
  [[nodiscard]] const Poll& last_poll() const { return poll_; }

  /// Has each lane offer a value and wait for the lanes that its row of `members` names. Once they
  /// are all there, the next instruction runs for each and may read offered().
  void gather(LaneMask lanes, const Row& values, const Row& members);
  [[nodiscard]] std::uint64_t offered(unsigned lane) const { return offered_[lane]; }
  [[nodiscard]] LaneMask gathered_lanes() const { return gathered_; }
  [[nodiscard]] LaneMask members(unsigned lane) const { return members_[lane] & live_; }

  /// Says that this instruction may be part of waiting for another thread, which shortens the turn.
  void poll_memory() {
    polls_left_ -= polls_left_ != 0 ? 1 : 0;
    if (polls_left_ == 0) turn_end_ = 0;
  }

  /// Names the lane that a Failure from the current instruction is about.
  void blame(unsigned lane) { lane_ = lane; }

 private:
  /// What a lane needs to get back from a call.
  struct Return {
    const Routine* callee;
    const Passing* passing;  ///< The caller's.
    std::uint32_t next;
    std::size_t frame;
    std::size_t stack_before;
  };

  struct Waiting {
    Path path;
    Arrival arrival;
  };

  void run_path();
  void schedule(const Path& path);
  void finish_gathers();
  [[nodiscard]] LaneMask complete_gathers() const;
  [[nodiscard]] std::string place(unsigned lane, std::uint32_t instruction,
                                  const std::string& what) const;

  void enter(const Routine& routine, std::uint32_t depth, LaneMask lanes);
  [[nodiscard]] std::size_t frame(unsigned lane, std::uint32_t depth) const;
  [[nodiscard]] std::uint64_t special(const SpecialSlot& wanted, std::uint32_t depth,
                                      unsigned lane) const;
  Segment bytes_of(const Place& place, std::uint32_t depth, unsigned lane);
  void call_system(LaneMask lanes, const Routine& callee, const Passing& passing);

  const Launch& launch_;
  RaceCheck* races_;
  unsigned first_thread_;
  Index3 block_{};
  Reach memory_;
  std::array<AsyncCopies, warp_size> copies_;

  /// The registers for each depth of calls. Lanes in different routines share the rows.
  std::vector<std::vector<Row>> registers_;
  Row* rows_ = nullptr;
  std::array<std::vector<Return>, warp_size> returns_;

  LaneMask live_ = 0;
  Path current_;
  ReadyPaths ready_;
  std::uint64_t limit_ = 0;
  std::vector<Waiting> at_barrier_;
  Poll poll_;
  std::vector<Path> gathering_;
  LaneMask gathered_ = 0;
  Row offered_{};
  std::array<LaneMask, warp_size> members_{};
  std::array<const Instruction*, warp_size> finishers_{};  ///< What follows each lane's gather.

  std::uint64_t clock_ = 0;
  std::uint64_t turn_ = 0;  ///< Instructions so far in this one.
  std::uint64_t turn_end_ = 0;
  unsigned polls_left_ = 0;
  unsigned lane_ = 0;
};

}  // namespace ptxrt::emulator

// Finds missing waits. The emulator does all work when it is queued, but a GPU may run two
// operations in either order unless a stream, an event or a wait by the host orders them.
#pragma once

#include <cuda.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "global_memory.hpp"
#include "sanitizer/host_guard.hpp"

namespace ptxrt::emulator {

/// A range of memory that an operation has used.
struct RangeAccess {
  Address begin;
  Address end;
  bool writes;
  bool strong;  ///< Two strong accesses, such as atomics, need no order.
};

/// The order among one context's operations, and the latest of them to use each range of memory.
/// All host threads count as one, since the emulator cannot see how they wait for each other.
class StreamCheck {
 public:
  /// Two operations that nothing orders.
  struct Hazard {
    std::string place;
    std::string message;
  };

  explicit StreamCheck(bool keep_going) : guard_(keep_going) {}

  /// The legacy stream waits for the `blocking` streams, and they for it.
  void add_stream(CUstream stream, bool blocking);

  /// Adds a stream for branch `number` of a graph. It waits for nothing by itself.
  CUstream add_graph_branch(std::size_t number);

  void remove_stream(CUstream stream);

  /// Starts the next operation of a stream. Every access until the next call belongs to it.
  void begin(CUstream stream);

  /// Lets the operation overlap the previous one of its stream, if that is a kernel.
  void overlap_previous_kernel();
  void note_kernel() { streams_.at(current_).last_is_kernel = true; }

  /// Records an access by `what`, such as "a copy".
  void record(const RangeAccess& access, const std::string& what);

  /// Watches pinned memory that the operation reads, which the host must leave alone until it
  /// waits.
  void watch_source(const Segment& pinned, const std::string& what);

  /// Guards what the operation has written, if the host can reach it, until the host waits.
  /// Returns whether it can.
  bool guard_result(const GlobalMemory& memory, const RangeAccess& written,
                    const std::string& what);

  /// Lets the host use the results up to this operation, which may have told it that they are
  /// ready.
  void signal_host() { guard_.release(state_of_operation()); }

  /// All that a stream has been given so far, as an event records it.
  [[nodiscard]] VectorClock state_of(CUstream stream);
  [[nodiscard]] VectorClock state_of_operation() const { return streams_.at(current_).clock; }
  void stream_waits(CUstream stream, const VectorClock& state);
  void operation_waits(const VectorClock& state) { streams_.at(current_).clock.merge(state); }
  void host_waits(const VectorClock& state);
  void host_waits_for_operation() { host_waits(streams_.at(current_).clock); }
  void host_waits_for_all();

  /// The hazards since the last call.
  std::vector<Hazard> take_hazards();

  /// After a fault no wait succeeds, so the host may use any result.
  void stop_guarding() { guard_.release_all(); }

 private:
  struct StreamState {
    bool blocking = true;
    std::string name = "the default stream";
    bool last_is_kernel = false;
    Time operations = 0;
    VectorClock clock{};
  };

  struct Use {
    std::size_t stream;
    Time time;
    bool writes;
    bool strong;
    std::shared_ptr<const std::string> what;
  };

  struct Range {
    Address end;
    std::vector<Use> uses;  ///< For each stream, at most one of each kind.
  };

  struct Watched {
    Segment memory;
    std::size_t hash;
    Use use;
  };

  void add(CUstream stream, bool blocking, std::string name);
  [[nodiscard]] std::size_t number_of(CUstream stream) const;
  [[nodiscard]] std::string describe(const Use& use) const;
  Use use_now(bool writes, bool strong, const std::string& what);
  void split_at(Address address);
  void add_use(Range& range, Address begin, const Use& use);
  void check_watched(const Watched& watched);

  std::map<CUstream, std::size_t> numbers_;
  std::deque<std::size_t> removed_;  ///< The numbers of removed streams, oldest first.
  std::size_t streams_added_ = 0;
  std::vector<StreamState> streams_{{}};  ///< The legacy stream is first.
  VectorClock host_;
  std::size_t current_ = 0;
  bool may_overlap_ = false;
  bool overlaps_ = false;
  std::map<Address, Range> ranges_;
  std::map<std::tuple<Address, std::size_t, std::size_t>, Watched>
      watched_;  ///< By start, size and stream.
  std::size_t longest_watched_ = 0;
  HostGuard guard_;
  std::vector<Hazard> hazards_;
  std::shared_ptr<const std::string> latest_what_;
};

}  // namespace ptxrt::emulator

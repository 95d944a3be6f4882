// The checks that a sanitized launch makes at each access. As in PTX's memory model, an access is
// `strong` if it is atomic, volatile or scoped.
#pragma once

#include <set>

#include "sanitizer/launch_sanitizer.hpp"
#include "warp.hpp"

namespace ptxrt::emulator {

class Cluster;

/// An agent that accesses memory after the instruction that starts it, and its time for that
/// access.
struct AsyncAgent {
  Agent agent;
  Time time;
};

/// The sanitizer of one cluster.
class Sanitizer {
 public:
  explicit Sanitizer(const Cluster& cluster);

  void start();
  Ordering& order() { return order_; }

  /// Checks a read for races.
  void read(Warp& warp, unsigned lane, const MemoryAccess& memory, bool strong);

  /// Checks a write for races, and marks its bytes as initialised. `values` are the new bytes, or
  /// null if they are not known yet. Outside global memory, or unless `strong`, it stores them too,
  /// so that the next write is compared with them.
  void write(Warp& warp, unsigned lane, const MemoryAccess& memory, bool strong,
             const std::byte* values);

  /// Checks an access that a lane starts now. Until a warp has awaited `by`, its own accesses race
  /// with this one. Reductions are `strong`. A read of shared memory goes through the asynchronous
  /// proxy, so what threads have written there needs a proxy fence.
  void start_async(Warp& warp, unsigned lane, const MemoryAccess& memory, AccessKind kind,
                   AsyncAgent by);

  /// Where the value that a lane reads from part of `memory` came from, if it is undefined; else
  /// `defined`. It is undefined only if all its bytes are, since copies of structs read their
  /// padding.
  Origin origin_of(Warp& warp, unsigned lane, const MemoryAccess& memory, std::size_t offset,
                   std::size_t bytes) {
    const bool is_defined =
        memory.written == nullptr ||
        std::atomic_ref(memory.written[offset]).load(std::memory_order_relaxed) == defined;
    return is_defined
               ? defined
               : find_origin(warp, lane, memory.space, memory.part(memory.base + offset, bytes));
  }

  /// Reports a value that is undefined, for an instruction that acts on what it reads.
  void require_defined(Warp& warp, unsigned lane, const MemoryAccess& memory) {
    const Origin origin = origin_of(warp, lane, memory, 0, memory.size);
    if (origin != defined) report_use(warp, lane, origin);
  }

  /// Lets an undefined value follow a store to shared or local memory, and reports one to global.
  void follow_store(Warp& warp, unsigned lane, Slot value, const MemoryAccess& memory) {
    const Origin origin = warp.shadow().origin_of(value, lane);
    if (origin == defined) return;
    memory.space == ptx::Space::global ? report_use(warp, lane, origin)
                                       : mark_written(memory, origin);
  }

  /// The origin of the value that a lane gets from a shuffle, if lane `from` takes no part in it.
  Origin absent_lane(Warp& warp, unsigned lane, unsigned from);

  /// Reports that a lane acts on an undefined value.
  void report_use(Warp& warp, unsigned lane, Origin origin);

  /// Throws a Failure with the text that `what()` returns. With `keep_going`, it lists the finding
  /// instead, once for this instruction and the `other` that it involves.
  template <class Describe>
  void report(Warp& warp, unsigned lane, std::uint32_t other, Describe what) {
    if (reported_.insert({warp.next_instruction(), other}).second)
      report_new(warp, lane, other, what());
  }

 private:
  /// An instruction that has made undefined values, and the latest that each of its lanes made.
  struct Source {
    struct Value {
      unsigned thread = 0;
      ptx::Space space = ptx::Space::reg;  ///< Registers stand for a shuffle.
      Address where = 0;                   ///< An address, an offset in a variable, or a lane.
      std::size_t bytes = 0;
    };

    std::uint32_t instruction = 0;
    LaneMask lanes = 0;
    std::array<Value, warp_size> values{};
  };

  struct CachedPage {
    Address number = ~Address{0};
    LaunchSanitizer::GlobalPage* page = nullptr;
  };

  ShadowPage& shared_page(Address address);
  LaunchSanitizer::GlobalPage* global_page(Address address);
  void check(Warp& warp, unsigned lane, const MemoryAccess& memory, const CheckedAccess& access,
             const std::byte* values);
  void require_proxy_fence(Warp& warp, unsigned lane, const Segment& memory);
  std::optional<Epoch> record_global(const Segment& part, const CheckedAccess& access,
                                     const std::byte* values);
  Origin find_origin(Warp& warp, unsigned lane, ptx::Space space, const Segment& memory);
  Origin add_source(const Warp& warp, unsigned lane, Source::Value value);
  void report_new(Warp& warp, unsigned lane, std::uint32_t other, const std::string& what) const;
  [[nodiscard]] std::string describe_race(const CheckedAccess& access, const Epoch& earlier) const;

  const Cluster& cluster_;
  LaunchSanitizer& launch_;
  Ordering order_;
  std::vector<ShadowPage> shared_pages_;
  std::array<CachedPage, 256> global_pages_{};
  std::vector<Source> sources_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> reported_;
};

}  // namespace ptxrt::emulator

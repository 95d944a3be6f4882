// Finds two accesses to a byte of shared memory, one of them a write, that nothing orders. It goes
// by what each thread knows to be past, so it finds a race whichever access happened to come first.
#pragma once

#include "address_translator.hpp"

namespace ptxrt::emulator {

constexpr unsigned barrier_count = 16;

class RaceCheck {
 public:
  struct Access {
    unsigned thread = 0;
    std::uint32_t instruction = 0;
    bool writes = false;
    bool strong = false;  ///< Atomic, volatile or with a scope. Two of those are meant to race.
  };

  RaceCheck(const Launch& launch, std::size_t shared_bytes);

  /// Notes an access, and throws a Failure if it races. A write that leaves a byte as another write
  /// has left it does not; for that, `same` has a bit for each byte.
  void note(const Access& access, std::size_t offset, std::size_t bytes, unsigned same = 0);

  /// Makes everything so far past for all.
  void forget() { all_know_ = ++now_; }

  // The ways of ordering.
  void synchronise_lanes(unsigned warp, LaneMask lanes);
  void arrive(unsigned warp, unsigned barrier) { tell(warp, barriers_.at(barrier)); }
  void open(unsigned barrier, std::uint32_t waiting_warps, bool whole_block);

  /// A fence or a release, and then a strong read. Which flag that reads is not followed, so such
  /// code may hide a race but never shows a false one.
  void publish(unsigned warp) { tell(warp, published_); }
  void acquire(unsigned warp) { merge(warps_.at(warp), published_); }

 private:
  using Time = std::uint64_t;

  /// For each warp, or each lane, the time up to which its accesses are past.
  using Knowledge = std::array<Time, 32>;

  struct Stamp {
    Access access;
    Time time = 0;
  };

  /// The latest, and one by a thread as far from it as can be.
  using Stamps = std::array<Stamp, 2>;

  struct History {
    Stamp plain_write;
    Stamps strong_writes;  ///< Since then. They do not order each other, so none replaces the rest.
    Stamps reads;
  };

  static void merge(Knowledge& into, const Knowledge& from);
  void tell(unsigned warp, Knowledge& into);
  [[nodiscard]] bool is_past(const Stamp& earlier, unsigned thread) const;
  void require_ordered(const Stamp& earlier, const Access& access) const;
  void require_ordered(const Stamps& earlier, const Access& access) const;
  void remember(Stamps& stamps, const Stamp& stamp) const;

  const Launch& launch_;
  std::vector<History> bytes_;
  Time now_ = 0;
  Time all_know_ = 0;
  std::array<Knowledge, 32> warps_{};
  std::vector<Knowledge> threads_;
  std::array<Knowledge, barrier_count> barriers_{};
  Knowledge published_{};
};

}  // namespace ptxrt::emulator

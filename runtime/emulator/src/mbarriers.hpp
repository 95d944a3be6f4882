// A block's mbarriers, and the asynchronous copies that complete on them.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "address_translator.hpp"
#include "sanitizer/vector_clock.hpp"

namespace ptxrt::emulator {

struct AsyncAgent;

/// The 64 bits of an mbarrier in shared memory, and of the state that an arrival returns.
struct MbarrierState {
  static constexpr std::uint32_t max_count = (1U << 20U) - 1;

  std::uint64_t expected : 20;
  std::uint64_t pending : 20;
  std::uint64_t transaction_size : 20;
  std::uint64_t transaction_is_negative : 1;
  std::uint64_t phase : 3;

  /// The bytes that are expected, less those that have been copied.
  [[nodiscard]] std::int64_t transaction_bytes() const {
    const auto size = static_cast<std::int64_t>(transaction_size);
    return transaction_is_negative != 0 ? -size : size;
  }
};

/// "its phase of parity 0 lacks 1 of 2 arrivals", and the like.
std::string describe_mbarrier(const Segment& mbarrier);

/// A copy into shared memory that has read its source, but has not landed.
class Transfer {
 public:
  /// Adds a piece of the copy. `from` has as many bytes as `to`.
  void add(const Segment& to, const Segment& from);

  /// Counts bytes that need not land, since a reduction has applied them.
  void add_applied(std::size_t bytes) { size_ += bytes; }

  [[nodiscard]] std::size_t size() const { return size_; }
  void land() const;

 private:
  std::vector<Segment> pieces_;
  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> written_;
  std::size_t size_ = 0;
};

/// A copy lands as late as PTX allows, when a thread tests its mbarrier, so that a missing wait
/// shows. Each function takes the mbarrier's 8 bytes.
class Mbarriers {
 public:
  void init(const Segment& mbarrier, std::uint32_t count);
  void invalidate(const Segment& mbarrier);

  /// Adds to the transaction count; complete_tx adds a negative number.
  void expect(const Segment& mbarrier, std::int64_t bytes);

  /// Returns the state before the arrival. With `drops`, later phases expect `count` fewer.
  MbarrierState arrive(Warp& warp, const Segment& mbarrier, std::uint32_t count, bool drops);

  /// Whether the phase with this parity has completed.
  bool test(Warp& warp, const Segment& mbarrier, unsigned parity);

  /// Who makes the accesses of the next transfer, for the sanitizer.
  AsyncAgent next_agent(Warp& warp, const Segment& mbarrier);
  void start(const Segment& mbarrier, Transfer transfer);

 private:
  /// What goes with an mbarrier beyond its 64 bits.
  struct Attached {
    std::deque<Transfer> in_flight{};
    std::optional<Agent> agent{};
    Time landed = 0;          ///< The number of transfers that have.
    VectorClock released{};   ///< By the arrivals and transfers so far.
    VectorClock completed{};  ///< By those of the completed phases.
  };

  void land_next(const Segment& mbarrier);
  void store(const Segment& mbarrier, MbarrierState state);

  std::map<Address, Attached> attached_;
};

}  // namespace ptxrt::emulator

#pragma once

#include "emulator/grid.hpp"
#include "ptxrt/ptx/declaration.hpp"

namespace ptxrt::emulator {

/// Up to 32 threads. Lanes that are at the same instruction form a path and run together. The path
/// that is furthest behind goes first, which is how paths that parted meet again.
class Warp {
 public:
  Warp(const Launch& launch, std::span<std::byte> shared, unsigned first_thread, unsigned threads);

  // For the block.

  void start(const Index3& block);

  /// Runs until each lane has finished or waits.
  void run();

  [[nodiscard]] bool finished() const { return live_ == 0; }

  /// A barrier at which lanes wait, if any do.
  [[nodiscard]] unsigned barrier() const;

  /// Throws unless every lane that has not finished waits at this barrier.
  void require_all_at(unsigned barrier) const;
  void pass_barrier();

  // For instructions.

  Row& operator[](Slot slot) { return rows_[slot]; }

  void branch(LaneMask lanes, std::uint32_t target);
  void exit(LaneMask lanes);
  void wait_at_barrier(LaneMask lanes, unsigned barrier);

  /// Has each lane offer a value and wait for the lanes that its row of `members` names. Once they
  /// are all there, the next instruction runs for each and may read offered().
  void gather(LaneMask lanes, const Row& values, const Row& members);
  [[nodiscard]] std::uint64_t offered(unsigned lane) const { return offered_[lane]; }
  [[nodiscard]] LaneMask members(unsigned lane) const { return members_[lane] & live_; }

  /// The host memory behind an access of `bytes`, which must be aligned and in bounds.
  template <ptx::Space In>
  std::byte* locate(Address address, std::size_t bytes, unsigned lane) {
    using enum ptx::Space;
    lane_ = lane;
    if ((address & (bytes - 1)) != 0) misaligned(address, bytes);
    if constexpr (In == shared) return within(shared_, In, address, bytes);
    if constexpr (In == param) return within(launch_.parameters, In, address, bytes);
    if constexpr (In == local) return within(local_memory(lane), In, address, bytes);
    if constexpr (In == generic) {
      const Address offset = address % window_bytes;
      if (address - offset == shared_window) return locate<shared>(offset, bytes, lane);
      if (address - offset == local_window) return locate<local>(offset, bytes, lane);
      if (address - offset == parameter_window) return locate<param>(offset, bytes, lane);
    }
    if (!recent_.holds(address, bytes)) recent_ = launch_.memory.find(address, bytes);
    return recent_.at(address);
  }

  /// Names the lane that a Failure from the current instruction is about.
  void blame(unsigned lane) { lane_ = lane; }

 private:
  struct Path {
    std::uint32_t next;  ///< The instruction that it runs next.
    LaneMask lanes;
    unsigned barrier = 0;
  };

  static std::byte* within(std::span<std::byte> memory, ptx::Space space, Address address,
                           std::size_t bytes) {
    if (address > memory.size() || bytes > memory.size() - address) {
      out_of_bounds(space, address, bytes, memory.size());
    }
    return memory.data() + address;
  }
  [[noreturn]] static void out_of_bounds(ptx::Space space, Address address, std::size_t bytes,
                                         std::size_t size);
  [[noreturn]] static void misaligned(Address address, std::size_t bytes);

  std::span<std::byte> local_memory(unsigned lane) {
    const std::size_t bytes = launch_.program.local_bytes;
    return std::span(local_).subspan(lane * bytes, bytes);
  }

  [[nodiscard]] Index3 thread_index(unsigned lane) const;
  [[nodiscard]] std::uint64_t special(const SpecialSlot& wanted, const Index3& block,
                                      unsigned lane) const;
  [[nodiscard]] std::string place(unsigned lane, std::uint32_t next) const;

  void schedule(Path path);
  void run_path();
  void finish_gathers();

  const Launch& launch_;
  std::span<std::byte> shared_;
  unsigned first_thread_;
  LaneMask present_;

  std::vector<Row> rows_;
  std::vector<std::byte> local_;
  Segment recent_;

  LaneMask live_ = 0;
  Path current_{};
  std::vector<Path> ready_;  ///< The furthest behind is last.
  std::vector<Path> at_barrier_;
  std::vector<Path> gathering_;
  Row offered_{};
  std::array<LaneMask, warp_size> members_{};
  unsigned lane_ = 0;
};

}  // namespace ptxrt::emulator

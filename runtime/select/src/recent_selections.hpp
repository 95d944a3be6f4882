#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "ptxrt/family.hpp"

namespace ptxrt::detail {

/// A direct-mapped cache of selections by problem size, in front of a family's locked map. A hit
/// reads one cache line. No call ever waits: a slot that another thread is using counts as a miss.
///
/// A `generation` counts the family's tunings, and a selection is found only in its own.
class RecentSelections {
 public:
  [[nodiscard]] std::optional<Selection> find(const Dim3& problem, std::uint64_t generation) {
    std::optional<Selection> found;
    try_with_slot(problem, [&](const Slot& slot) {
      if (slot.problem == problem && slot.generation == generation) found = slot.selection;
    });
    return found;
  }

  void store(const Dim3& problem, std::uint64_t generation, const Selection& selection) {
    try_with_slot(problem, [&](Slot& slot) {
      slot.problem = problem;
      slot.generation = generation;
      slot.selection = selection;
    });
  }

 private:
  static constexpr unsigned index_bits = 8;

  struct alignas(64) Slot {
    std::atomic<bool> is_busy = false;
    Dim3 problem;
    std::uint64_t generation = 0;
    std::optional<Selection> selection;
  };

  /// Fibonacci hashing, which spreads both consecutive sizes and powers of two.
  static std::size_t index_of(const Dim3& problem) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    std::uint64_t hash = 0;
    for (const std::uint64_t size : {problem.z, problem.y, problem.x})
      hash = (hash + size) * golden_ratio;
    return hash >> (64U - index_bits);
  }

  template <class Use>
  void try_with_slot(const Dim3& problem, const Use& use) noexcept {
    Slot& slot = slots_[index_of(problem)];
    if (slot.is_busy.exchange(true, std::memory_order_acquire)) return;
    use(slot);
    slot.is_busy.store(false, std::memory_order_release);
  }

  std::array<Slot, std::size_t{1} << index_bits> slots_;
};

}  // namespace ptxrt::detail

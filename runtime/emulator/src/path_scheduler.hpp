#pragma once

#include <vector>

#include "program.hpp"

namespace ptxrt::emulator {

/// Lanes of a warp that are at the same instruction and as deep in calls, and so run together.
struct Path {
  std::uint32_t next = 0;  ///< The instruction that it runs next.
  std::uint32_t depth = 0;
  LaneMask lanes = 0;

  /// The lowest is furthest behind.
  [[nodiscard]] std::uint64_t rank() const { return std::uint64_t{~depth} << 32U | next; }
};

/// The paths that could run. The one that is furthest behind goes first, which is how paths that
/// parted meet again. But lanes that spin must not keep out the one that they wait for, so those
/// that have been kept waiting for long get a turn.
class ReadyPaths {
 public:
  [[nodiscard]] bool empty() const { return paths_.empty() && resting_.empty(); }

  void add(const Path& path);
  Path take();

  /// The one that would be taken.
  [[nodiscard]] const Path& first() const {
    return paths_.empty() ? resting_.back() : paths_.back();
  }

  /// A running path must give way once its rank has reached this.
  [[nodiscard]] std::uint64_t limit() const {
    return paths_.empty() ? ~std::uint64_t{0} : paths_.back().rank();
  }

  /// Between a warp's turns; `polled` says whether it may have been spinning.
  void end_turn(bool polled);

 private:
  void wake();

  std::vector<Path> paths_;  ///< The furthest behind is last.
  std::vector<Path> resting_;
  LaneMask ran_ = 0;
  unsigned waited_ = 0;
};

}  // namespace ptxrt::emulator

#pragma once

#include <vector>

#include "program.hpp"

namespace ptxrt::emulator {

/// Lanes of a warp that have the same program counter and call depth, and so run together.
struct WarpPath {
  std::uint32_t pc = 0;  ///< The index of its next instruction.
  std::uint32_t depth = 0;
  LaneMask lanes = 0;

  /// Orders paths by progress: the deepest call comes first, and then the lowest program counter.
  [[nodiscard]] std::uint64_t rank() const { return std::uint64_t{~depth} << 32U | pc; }
};

/// Schedules the runnable paths of a diverged warp. The path of lowest rank runs first, which makes
/// diverged paths reconverge. But spinning lanes must not starve the lane that they wait for, so
/// after a long wait the paths that have run are suspended until the others have had a time slice.
class PathScheduler {
 public:
  [[nodiscard]] bool empty() const { return paths_.empty() && suspended_.empty(); }

  void add(const WarpPath& path);
  WarpPath take();

  /// The path that take() would return.
  [[nodiscard]] const WarpPath& first() const {
    return paths_.empty() ? suspended_.back() : paths_.back();
  }

  /// The running path must yield once its rank reaches this.
  [[nodiscard]] std::uint64_t limit() const {
    return paths_.empty() ? ~std::uint64_t{0} : paths_.back().rank();
  }

  /// Called between a warp's time slices. `polled` says whether the warp may have been spinning.
  void end_slice(bool polled);

 private:
  void resume_all();

  std::vector<WarpPath> paths_;  ///< Sorted so that the lowest rank is last.
  std::vector<WarpPath> suspended_;
  LaneMask ran_ = 0;
  unsigned waited_ = 0;
};

}  // namespace ptxrt::emulator

// How a product in host memory is cut up to pass through the device.
#pragma once

#include "planner.hpp"

namespace ptxrt::gemm {

/// C is computed block by block, each on one of several *lanes* that work side by side, so that
/// copies in, products and copies out overlap. Where there is room, the smaller operand is *held*:
/// copied once, for all lanes.
struct Panelling {
  /// Throws if no panel fits the options' limit on device memory.
  Panelling(Planner& planner, const Extent& whole, bool pinned);

  /// For each size of panel. They stay as they were chosen, since the workspace was sized for them.
  using Kernels = std::map<Extent, std::shared_ptr<const Prepared>>;

  Extent panel;
  Kernels kernels{};
  std::optional<Size> held{};  ///< 0 for A, 1 for B.
  Size lanes = 1;
  Size staging_bytes = 0;  ///< For each lane, like the next two.
  Size workspace_bytes = 0;
  std::array<Size, 3> panel_bytes{};  ///< Of A, B and C; 0 for the one that is held.

 private:
  /// Chooses the lanes and the panel for speed alone.
  void spread(const Extent& whole, Size real_bytes, bool pinned);
};

}  // namespace ptxrt::gemm

// How a product in host memory is cut into subproblems that pass through the device.
#pragma once

#include "planner.hpp"

namespace ptxrt::ops::gemm {

/// The subproblems run on several host threads, each with its own stream, so that uploads,
/// products and downloads overlap. Where there is room, the smaller operand is cached: it is
/// uploaded once, for all threads.
struct OutOfCoreTiling {
  /// Throws if no subproblem fits the options' limit on device memory.
  OutOfCoreTiling(Planner& planner, const MatmulShape& shape, bool pinned);

  /// The shape on the device of a subproblem of `whole`. Its matrices are contiguous, except that
  /// the cached one has the pitch of the whole operand.
  [[nodiscard]] MatmulShape device_shape(const MatmulShape& whole, const Extent& extent) const;

  Extent subproblem;  ///< The size of each subproblem but those at the edges.
  std::map<Extent, std::shared_ptr<const LoadedPlan>> plans{};
  std::optional<Size> cached{};  ///< 0 for A, 1 for B.
  Size threads = 1;

  // The memory of each thread.
  Size staging_bytes = 0;
  Size workspace_bytes = 0;
  std::array<Size, 3> matrix_bytes{};  ///< For A, B and C; 0 for the cached operand.

 private:
  /// Chooses the threads and the subproblem for speed, with no regard to device memory.
  void choose_for_speed(const Extent& whole, DataType type, bool pinned);

  /// Plans each size of subproblem that occurs, and sizes the workspace for them.
  void plan_subproblems(Planner& planner, const MatmulShape& shape);
};

}  // namespace ptxrt::ops::gemm

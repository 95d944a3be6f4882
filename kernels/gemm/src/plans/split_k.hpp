// Split-K: where C has too few tiles to fill the device, several blocks share each tile's K. They
// write partial sums to the workspace, and a second kernel adds those.
#pragma once

#include "plan.hpp"

namespace ptxrt::ops::gemm {

class SplitK {
 public:
  /// Chooses the number of slices, up to `max_slices`, for which `time_us(slices)` and the
  /// reduction together take least. Each slice writes `partial_values` values.
  SplitK(const GemmDesc& desc, const DeviceModel& device, Size partial_values, Size max_slices,
         const std::function<double(Size)>& time_us);

  [[nodiscard]] Size slices() const { return slices_; }

  /// The length of a slice, if each starts at a multiple of `step`.
  [[nodiscard]] Size slice_k(Size step) const {
    return ceil_div(ceil_div(k_, step), slices_) * step;
  }

  [[nodiscard]] double estimate_us() const { return estimate_us_; }
  [[nodiscard]] WorkspaceNeed workspace() const {
    return {slices_ == 1 ? 0 : slices_ * partial_bytes_};
  }

  /// Queues the kernel of split_k_reduce.cuh, unless there is only one slice.
  void reduce(const Function& kernel, const Operands& operands, bool programmatic) const;

 private:
  Size k_;
  Size partial_bytes_;
  Size slices_ = 1;
  double estimate_us_;
};

}  // namespace ptxrt::ops::gemm

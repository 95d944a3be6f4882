// Sharing K out among blocks where C alone would not fill the device.
#pragma once

#include "plan.hpp"

namespace ptxrt::gemm {

class Parts {
 public:
  /// The count, up to `most`, for which `time_us(count)` and the summing together take least.
  Parts(const Job& job, Size values_in_each, Size most, const std::function<double(Size)>& time_us);

  [[nodiscard]] Size count() const { return count_; }
  [[nodiscard]] double estimate_us() const { return estimate_us_; }
  [[nodiscard]] Size workspace_bytes() const { return count_ == 1 ? 0 : count_ * part_bytes_; }

  /// Queues the kernel of sum_parts.cuh, if there are parts to add.
  void sum(const Function& kernel, const Operands& operands, bool programmatic) const;

 private:
  Size part_bytes_;
  Size count_ = 1;
  double estimate_us_;
};

}  // namespace ptxrt::gemm

// How the INT8 kernels divide C into panels that fit the workspace, and how long that takes.
#pragma once

#include "device/int8/layout.hpp"
#include "plan.hpp"

namespace ptxrt::ops::gemm {

class Int8Panels {
 public:
  /// Chooses the quickest size of panel within the workspace's limit.
  Int8Panels(const GemmDesc& desc, const DeviceModel& device, bool is_portable);

  /// The sizes of a panel of C, and the length of one pass over K.
  [[nodiscard]] Extent extent() const {
    return {down_ * int8::block_lines, across_ * int8::block_lines, pass_k_};
  }

  /// It is infinite if no panel fits.
  [[nodiscard]] double estimate_us() const { return estimate_us_; }
  [[nodiscard]] Size workspace_bytes() const;

  /// A product whose pointers lead into `workspace`, for a pass over `k` values. It has no lines
  /// yet.
  [[nodiscard]] int8::PanelProduct place_in(std::byte* workspace, Size k) const;

 private:
  /// Calls `take(pointer of product, bytes)` for each part of the workspace in turn.
  template <class Take>
  void for_each_part(int8::PanelProduct& product, Take take) const;

  [[nodiscard]] double time_us(const DeviceModel& device, bool is_portable) const;

  GemmDesc desc_;
  Size pass_k_;
  Size down_ = 1;  ///< In blocks.
  Size across_ = 1;
  double estimate_us_ = INFINITY;
};

}  // namespace ptxrt::ops::gemm

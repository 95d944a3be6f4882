// A matrix cut into panels, and the layout of their workspace. The workspace holds two buffers for
// packed rows, which the panels use in turn; the columns' exponents; and the part that each call
// zeroes, which is the hand-off and then the counters.
#pragma once

#include <array>

#include "plan.hpp"

namespace ptxrt::ops::potrf {

/// The rows of one panel.
struct PanelRange {
  Size first_row;
  Size order;  ///< The order of the trailing matrix that starts at `first_row`.
  Size rows;
  Size counters_before;

  [[nodiscard]] Size tile_rows() const { return ceil_div(rows, tile_side); }
  [[nodiscard]] Size tiles_across() const { return ceil_div(order, tile_side); }
  [[nodiscard]] Size tiles() const {
    return tile_rows() * (2 * tiles_across() - tile_rows() + 1) / 2;
  }
};

class PanelSchedule {
 public:
  /// With `panel_rows` 0, the whole matrix is one panel.
  PanelSchedule(const CholeskyDesc& desc, const DeviceModel& device, Math math, Size panel_rows);

  [[nodiscard]] const std::vector<PanelRange>& ranges() const { return ranges_; }

  /// The kernels' argument for one of ranges().
  [[nodiscard]] Panel panel(Size index, std::byte* workspace) const;

  [[nodiscard]] Size exponent_count() const { return exponent_count_; }
  [[nodiscard]] Size exponents_offset() const { return packed_bytes_[0] + packed_bytes_[1]; }
  [[nodiscard]] Size zeroed_offset() const {
    return exponents_offset() + exponent_count_ * sizeof(int);
  }
  [[nodiscard]] Size workspace_bytes() const {
    return counters_offset() + ceil_div(counters_, 4) * 16;
  }

 private:
  [[nodiscard]] Size handoff_offset(Size row) const {
    return zeroed_offset() + row * tile_side * size_of(desc_.type);
  }
  [[nodiscard]] Size counters_offset() const {
    return handoff_offset(ceil_div(desc_.n, tile_side) * tile_side);
  }

  CholeskyDesc desc_;
  std::vector<PanelRange> ranges_;
  std::array<Size, 2> packed_bytes_{};
  Size exponent_count_;
  Size counters_ = 0;
};

}  // namespace ptxrt::ops::potrf

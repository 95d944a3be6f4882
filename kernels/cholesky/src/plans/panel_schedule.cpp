#include "panel_schedule.hpp"

#include <algorithm>

namespace ptxrt::ops::potrf {
namespace {

/// The columns that the FP16 split packs, rounded up to whole SYRK tiles; 0 for other arithmetic.
Size packed_columns(Math math, Size columns) {
  constexpr Size tile_columns = Size{syrk_tile_width(Math::split)} * syrk_tile_side;
  return math == Math::split ? ceil_div(columns, tile_columns) * tile_columns : 0;
}

}  // namespace

PanelSchedule::PanelSchedule(const CholeskyDesc& desc, const DeviceModel& device, Math math,
                             Size panel_rows)
    : desc_(desc), exponent_count_(packed_columns(math, desc.n)) {
  const Size max_last_order = std::min(5 * panel_rows, device.cholesky.max_single_panel_order);
  for (Size first = 0; first < desc.n; first += ranges_.back().rows) {
    const Size order = desc.n - first;
    const bool is_last = panel_rows == 0 || order <= max_last_order;
    const PanelRange range{first, order, is_last ? order : panel_rows, counters_};
    Size& packed = packed_bytes_.at(ranges_.size() % 2);
    packed = std::max(packed, packed_columns(math, order) / split::packed_rows * range.tile_rows() *
                                  split::packed_tile_bytes);
    counters_ +=
        Size{2} * first_counter + range.tiles_across() + ceil_div(range.rows, syrk_tile_side);
    ranges_.push_back(range);
  }
}

Panel PanelSchedule::panel(Size index, std::byte* workspace) const {
  const PanelRange& range = ranges_[index];
  auto* const tickets =
      reinterpret_cast<unsigned*>(workspace + counters_offset()) + range.counters_before;
  unsigned* const finished = tickets + first_counter;
  return {.order = range.order,
          .pitch = desc_.lda,
          .tile_rows = static_cast<unsigned>(range.tile_rows()),
          .keeps_lower = desc_.keeps_lower,
          .progress = {tickets, finished, index == 0 ? nullptr : finished + range.tiles_across()},
          .handoff = workspace + handoff_offset(range.first_row),
          .exponents = reinterpret_cast<int*>(workspace + exponents_offset()) + range.first_row,
          .packed = reinterpret_cast<unsigned char*>(workspace) + index % 2 * packed_bytes_[0]};
}

}  // namespace ptxrt::ops::potrf

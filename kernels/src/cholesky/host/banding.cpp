#include "banding.hpp"

#include <algorithm>

namespace ptxrt::potrf {
namespace {

/// Counters in a cache line. The tickets have one of their own, away from the waiting blocks.
constexpr Size line_counters = 32;

/// Up to this order the chain of pivots takes longer than the sums, so updates have nothing to
/// gain.
constexpr Size largest_last_band = 5120;

/// In whole runs of the update; none unless the engine packs.
Size packed_columns(Engine engine, Size columns) {
  constexpr Size run = Size{run_width(Engine::split)} * square_side;
  return engine == Engine::split ? ceil_div(columns, run) * run : 0;
}

}  // namespace

Banding::Banding(const Job& job, Engine engine, Size band_rows)
    : job_(job), exponents_(packed_columns(engine, job.n)) {
  for (Size first = 0; first < job.n; first += cuts_.back().rows) {
    const Size order = job.n - first;
    const bool last = band_rows == 0 || order <= std::min(5 * band_rows, largest_last_band);
    const Cut cut{first, order, last ? order : band_rows, counters_};
    Size& area = area_bytes_.at(cuts_.size() % 2);
    area = std::max(area, packed_columns(engine, order) / split::panel_lines * cut.tile_rows() *
                              split::panel_bytes);
    counters_ += 2 * line_counters + cut.tiles_across() + ceil_div(cut.rows, square_side);
    cuts_.push_back(cut);
  }
}

Band Banding::band(Size index, std::byte* workspace) const {
  const Cut& cut = cuts_[index];
  auto* const tickets = reinterpret_cast<unsigned*>(workspace + counters_at()) + cut.first_counter;
  unsigned* const finished = tickets + line_counters;
  return {.order = cut.order,
          .pitch = job_.pitch,
          .tile_rows = static_cast<unsigned>(cut.tile_rows()),
          .progress = {tickets, finished, index == 0 ? nullptr : finished + cut.tiles_across()},
          .relay = workspace + relay_at(cut.first),
          .exponents = reinterpret_cast<int*>(workspace + exponents_at()) + cut.first,
          .panels = reinterpret_cast<unsigned char*>(workspace) + index % 2 * area_bytes_[0]};
}

}  // namespace ptxrt::potrf

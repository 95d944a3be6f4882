// The order in which overlapped.cu packs A and B, which is the order in which its jobs need them.
// NVRTC reads this file too.
//
// The jobs run in waves of one job per SM. A wave's jobs go along K together, so the panels and the
// split-K slices that no earlier wave has used are packed side by side, one chunk after another. A
// ticket is a place in that order.
#pragma once

#include "layout.hpp"

namespace ptxrt::ops::split {

/// A count of A's panels and a count of B's.
struct PanelCounts {
  unsigned a = 0;
  unsigned b = 0;

  [[nodiscard]] constexpr unsigned total() const { return a + b; }
};

/// One scaled tile. `panel` counts from the start of its operand.
struct TilePlace {
  bool in_a;
  unsigned panel;
  unsigned chunk;
};

/// The tickets of one wave. Each of its steps has one chunk of each added panel in each slice.
struct PackWave {
  PanelCounts earlier;  ///< The panels that the whole tiles of earlier waves use.
  PanelCounts added;    ///< The panels after those, which this wave needs.
  unsigned first_ticket;
  unsigned first_slice;
  unsigned slices;
  unsigned steps;
  bool is_last;

  /// The ticket after those that the wave's jobs need for a step.
  [[nodiscard]] constexpr unsigned end_of_step(unsigned step) const {
    return first_ticket + (step + 1) * slices * added.total();
  }

  [[nodiscard]] constexpr unsigned end_ticket() const {
    return first_ticket + steps * slices * added.total();
  }

  /// The tile of one of the wave's tickets. In the last slices, its chunk may lie beyond K.
  [[nodiscard]] constexpr TilePlace place(unsigned ticket) const {
    const unsigned turn = (ticket - first_ticket) / added.total();
    const unsigned index = (ticket - first_ticket) % added.total();
    const bool in_a = index < added.a;
    return {in_a, in_a ? earlier.a + index : earlier.b + index - added.a,
            (first_slice + turn % slices) * steps + turn / slices};
  }
};

struct PackOrder {
  const gemm::TileSchedule& schedule;
  const PackedOperand& a;
  const PackedOperand& b;
  unsigned chunks;
  unsigned wave_jobs;  ///< With split-K, it divides the whole tiles.

  /// The panels that this many of the schedule's first tiles use. They are the first of each
  /// operand.
  [[nodiscard]] constexpr PanelCounts used_by(unsigned tiles) const {
    if (tiles == 0) return {};
    const gemm::TileOrder& order = schedule.order;
    const unsigned product = order.product_of(tiles - 1);
    const unsigned last = (tiles - 1) % order.product_tiles;
    const unsigned group = last / order.group_tiles;
    const unsigned within = last % order.group_tiles;
    const Divisor& height = group == order.last_group ? order.last_group_rows : order.group_rows;
    const unsigned rows = group * order.group_rows.value() + lesser(within + 1, height.value());
    const unsigned columns = group == 0 ? within / height + 1 : b.row_tiles;
    return {lesser(product * a.row_tiles + rows, a.panels()),
            lesser(product * b.row_tiles + columns, b.panels())};
  }

  [[nodiscard]] constexpr PackWave wave(unsigned number) const {
    const unsigned first = number * wave_jobs;
    const unsigned end = lesser(first + wave_jobs, schedule.jobs());
    const unsigned whole = schedule.whole_tiles;
    const bool is_sliced = end > whole;
    const PanelCounts earlier = used_by(lesser(first, whole));
    const PanelCounts used = used_by(is_sliced ? whole + schedule.sliced_tiles.value() : end);
    const PanelCounts added{used.a - earlier.a, used.b - earlier.b};
    const unsigned first_slice = slices_used_by(first);
    const unsigned steps = is_sliced ? static_cast<unsigned>(schedule.slice_k / chunk_k) : chunks;
    return {.earlier = earlier,
            .added = added,
            .first_ticket = earlier.total() * chunks + first_slice * steps * added.total(),
            .first_slice = first_slice,
            .slices = is_sliced ? slices_used_by(end) - first_slice : 1,
            .steps = steps,
            .is_last = end == schedule.jobs()};
  }

 private:
  [[nodiscard]] constexpr unsigned slices_used_by(unsigned jobs) const {
    if (jobs <= schedule.whole_tiles) return 0;
    return (jobs - schedule.whole_tiles - 1) / schedule.sliced_tiles + 1;
  }

  static constexpr unsigned lesser(unsigned x, unsigned y) { return x < y ? x : y; }
};

/// The workspace that the blocks pack together. Its counters start as zeros: the next ticket, and
/// then a flag for each tile, which says that it is packed. B's tiles follow A's.
struct PackQueue {
  PackedOperand a;
  PackedOperand b;
  unsigned* counters;
  unsigned wave_jobs;  ///< The number of SMs.

  [[nodiscard]] constexpr unsigned* next_ticket() const { return counters; }
  [[nodiscard]] constexpr unsigned* flag(unsigned index) const { return counters + 1 + index; }
  [[nodiscard]] constexpr unsigned char* tile(unsigned index) const {
    return a.tiles + Size{index} * workspace_tile_bytes;
  }
  [[nodiscard]] constexpr unsigned index_of(TilePlace place, unsigned chunks) const {
    return ((place.in_a ? 0 : a.panels()) + place.panel) * chunks + place.chunk;
  }
};

}  // namespace ptxrt::ops::split

// One job of a TileSchedule.
#pragma once

#include "gemm/epilogue.cuh"
#include "gemm/k_range.cuh"
#include "gemm/tile_schedule.hpp"

namespace ptxrt::ops::gemm {

struct TileJob {
  unsigned product;
  TileCoord coord;
  KRange range;
  int partial;  ///< The workspace's tile that takes a slice's sums; negative for a whole tile.
  Part part;

  __device__ TileJob(const TileSchedule& schedule, unsigned index, Size k)
      : range{0, k},
        partial(static_cast<int>(index - schedule.whole_tiles)),
        part(schedule.fold.part) {
    if (partial >= 0) {
      const unsigned slice = partial / schedule.sliced_tiles;
      range = KRange::slice(k, schedule.slice_k, slice);
      index -= slice * schedule.sliced_tiles.value();
    }
    product = schedule.order.product_of(index);
    coord = schedule.order.coord_of(index);
    if (part != Part::whole) unfold(schedule.fold);
  }

  /// The epilogue that takes this job's sums, by their positions in C.
  template <unsigned Rows, unsigned Columns, class Real>
  __device__ Epilogue<Real> epilogue(Real* c, Real* partials, const GemmParams& params) const {
    Epilogue chosen(params.batch.c.of(c, product), params, part);
    if (partial >= 0) {
      const Size origin = (Size{coord.row} * Rows + coord.column) * Columns;
      chosen.redirect_to(partials + Size(partial) * Rows * Columns - origin, Columns);
      chosen.n = (chosen.n + 3) / 4 * 4;  // The tile has room for whole vectors.
    }
    return chosen;
  }

 private:
  /// A tile beyond C's edge gets no terms.
  __device__ void unfold(const Fold& fold) {
    const unsigned moved = 1 - fold.blocks % 2;
    const bool is_in_place =
        coord.column >> fold.column_shift >= (coord.row >> fold.row_shift) + moved;
    if (is_in_place) coord.column -= moved << fold.column_shift;
    if (!is_in_place) coord.row -= (1 - moved) << fold.row_shift;
    if (is_in_place == (part == Part::lower)) {
      coord = {(fold.blocks << fold.row_shift) - 1 - coord.row,
               (fold.blocks << fold.column_shift) - 1 - coord.column};
    }
    if (coord.row >= fold.rows || coord.column >= fold.columns) range.count = 0;
  }
};

}  // namespace ptxrt::ops::gemm

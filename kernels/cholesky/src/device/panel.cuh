// Left-looking panel factorisation and TRSM, one tile at a time. Blocks take tickets, which number
// the tiles in row-major order. A block accumulates each term of its tile as soon as the tiles
// above are final. So while one block factors a diagonal tile, the others look ahead as far as the
// device has room for.
#pragma once

#include "progress.cuh"
#include "split_tile_update.cuh"
#include "tile_update.cuh"

namespace ptxrt::ops::potrf {

/// Finds the tiles of rising tickets, in the first `rows` rows of an upper triangle of tiles.
struct TriangleWalk {
  unsigned rows;
  unsigned across;
  unsigned row = 0;
  unsigned above = 0;  ///< The number of tiles above `row`.

  /// Past the last tile, the result's row is `rows`.
  __device__ TileCoord to(unsigned ticket) {
    for (; row < rows && ticket >= above + across - row; ++row) above += across - row;
    return {row, row + ticket - above};
  }
};

/// The work of one block (CTA). The whole block calls each member function.
template <class Real, Math Method>
class PanelCta {
 public:
  __device__ explicit PanelCta(unsigned char* shared_memory)
      : stages_(shared_memory),
        shared_(*reinterpret_cast<SharedStorage<Real>*>(shared_memory +
                                                        stages_bytes(Method, data_type_of<Real>))),
        sync_(shared_.broadcast) {}

  __device__ void factor(Real* origin, const Panel& panel) const {
    const TiledMatrix<Real> a{origin, panel.order, panel.order, {panel.pitch, 1}};
    TriangleWalk walk{panel.tile_rows, tiles_in(panel.order)};
    while (true) {
      const TileCoord coord = walk.to(sync_.take_ticket(panel.progress.tickets));
      if (coord.row == panel.tile_rows) return;
      if (panel.progress.updated != nullptr) {
        const unsigned syrk_row = coord.row * tile_side / syrk_tile_side;
        const unsigned syrk_tiles = (panel.order + syrk_tile_side - 1) / syrk_tile_side - syrk_row;
        sync_.wait_for(panel.progress.updated + syrk_row, syrk_tiles * syrk_warps);
      }
      factor_tile(a, panel, coord);
    }
  }

  /// POTRF of a batch. A ticket's tile is taken in every matrix before the next tile is, so the
  /// matrices' chains of pivots overlap, and a diagonal tile is seldom waited for.
  __device__ void factor_batch(Real* matrices, const BatchedPotrfParams& params,
                               unsigned* counters) const {
    const unsigned across = tiles_in(params.order);
    TriangleWalk walk{across, across};
    while (true) {
      const unsigned ticket = sync_.take_ticket(counters);
      const TileCoord coord = walk.to(ticket / params.count);
      if (coord.row == across) return;
      const unsigned index = ticket % params.count;
      const TiledMatrix<Real> a{params.u.of(matrices, params.first + index), params.order,
                                params.order, params.u.strides};
      unsigned* const finished = counters + first_counter + index * across;
      TileUpdate<Real, Method> update(a, a, coord, stages_, staging(shared_));
      TileSolver<Real> tile =
          updated_tile(a, coord, update, finished + coord.row, finished + coord.column);
      if (coord.row == coord.column) {
        tile.factor(a.rows_of(coord), [](const Four<Real>&) {});
      } else {
        sync_.wait_for(finished + coord.row, coord.row + 1);
        solve_with_diagonal(tile, a, coord.row, false);
      }
      a.store_strided(coord, shared_.rows, coord.row == coord.column);
      sync_.signal(finished + coord.column);
    }
  }

  /// TRSM. A job is one column of tiles of one matrix.
  __device__ void solve(Real* v_matrices, Real* b_matrices, const TrsmParams& params,
                        unsigned* counters) const {
    while (true) {
      const TrsmJob job(params, sync_.take_ticket(counters));
      if (job.row >= tiles_in(params.order)) return;
      const auto [v, b] = TrsmMatrices<Real>(v_matrices, b_matrices, params, job.matrix);
      const TileCoord coord{job.row, job.slab};
      unsigned* const finished = counters + first_counter + job.index;
      TileUpdate<Real, Method> update(v, b, coord, stages_, staging(shared_));
      TileSolver<Real> tile = updated_tile(b, coord, update, finished, finished);
      __syncthreads();
      solve_with_diagonal(tile, v, coord.row, params.unit_diagonal);
      b.store_strided(coord, shared_.rows, false);
      sync_.signal(finished);
    }
  }

 private:
  __device__ void factor_tile(const TiledMatrix<Real>& a, const Panel& panel,
                              TileCoord coord) const {
    unsigned* const finished = panel.progress.finished;
    auto update = [&] {
      if constexpr (Method == Math::split) {
        return SplitTileUpdate(panel, coord, stages_, staging(shared_));
      } else {
        return TileUpdate<Real, Method>(a, a, coord, stages_, staging(shared_));
      }
    }();
    TileSolver<Real> tile =
        updated_tile(a, coord, update, finished + coord.row, finished + coord.column);
    Handoff<Real> handoff(static_cast<Four<Real>*>(panel.handoff) +
                          Size{coord.row} * tile_side * tile_side / 4);
    if (coord.row == coord.column) {
      tile.factor(a.rows_of(coord), [&](const Four<Real>& four) { handoff.send(four); });
      a.store(coord, shared_.rows);
      return;
    }
    tile.solve(handoff);
    // With the FP16 split, later updates read the packed tile, so they need not wait for the FP32
    // store.
    if constexpr (Method == Math::split) {
      update.pack(shared_.rows);
      sync_.signal(finished + coord.column);
      a.store(coord, shared_.rows);
    } else {
      a.store(coord, shared_.rows);
      sync_.signal(finished + coord.column);
    }
    if (!panel.keeps_lower) a.store({coord.column, coord.row}, nullptr);
  }

  __device__ void solve_with_diagonal(TileSolver<Real>& tile, const TiledMatrix<Real>& v,
                                      unsigned row, bool unit_diagonal) const {
    v.load({row, row}, staging(shared_));
    wait_for_tiles();
    tile.solve(v.rows_of({row, row}), unit_diagonal);
  }

  /// Loads a tile and subtracts its update. `left` and `right` count the finished tiles in the two
  /// columns that the update multiplies.
  template <class Update>
  __device__ TileSolver<Real> updated_tile(const TiledMatrix<Real>& matrix, TileCoord coord,
                                           Update& update, const unsigned* left,
                                           const unsigned* right) const {
    matrix.load(coord, staging(shared_));
    for (unsigned added = 0; added < coord.row;) {
      const unsigned ready = min(sync_.wait_for_both(left, right, added + 1), coord.row);
      update.add(added, ready);
      added = ready;
    }
    wait_for_tiles();
    if (coord.row != 0) update.subtract();
    __syncthreads();
    return TileSolver<Real>(shared_);
  }

  unsigned char* stages_;
  SharedStorage<Real>& shared_;
  BlockSync sync_;
};

}  // namespace ptxrt::ops::potrf

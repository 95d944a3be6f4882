// Left-looking panel factorisation and TRSM, one tile at a time. Blocks take tickets, which number
// the tiles in row-major order. A block accumulates each term of its tile as soon as the tiles
// above are final. So while one block factors a diagonal tile, the others look ahead as far as the
// device has room for.
#pragma once

#include "progress.cuh"
#include "split_tile_update.cuh"
#include "tile_update.cuh"

namespace ptxrt::ops::potrf {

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
    const unsigned across = tiles_in(panel.order);
    unsigned row = 0;
    unsigned above = 0;  // The number of tiles above `row`.
    while (true) {
      const unsigned ticket = sync_.take_ticket(panel.progress.tickets);
      for (; row < panel.tile_rows && ticket >= above + across - row; ++row) above += across - row;
      if (row == panel.tile_rows) return;
      if (panel.progress.updated != nullptr) {
        const unsigned syrk_row = row * tile_side / syrk_tile_side;
        const unsigned syrk_tiles = (panel.order + syrk_tile_side - 1) / syrk_tile_side - syrk_row;
        sync_.wait_for(panel.progress.updated + syrk_row, syrk_tiles * syrk_warps);
      }
      factor_tile(a, panel, {row, row + ticket - above});
    }
  }

  __device__ void solve(Real* v_origin, Real* b_origin, const TrsmParams& params,
                        const Progress& progress) const {
    const TiledMatrix<Real> v{v_origin, params.order, params.order, params.v};
    const TiledMatrix<Real> b{b_origin, params.order, params.columns, {params.b_row_stride, 1}};
    const unsigned across = tiles_in(params.columns);
    while (true) {
      const unsigned ticket = sync_.take_ticket(progress.tickets);
      const TileCoord coord{ticket / across, ticket % across};
      if (coord.row >= tiles_in(params.order)) return;
      unsigned* finished = progress.finished + coord.column;
      TileUpdate<Real, Method> update(v, b, coord, stages_, staging(shared_));
      TileSolver<Real> tile = updated_tile(b, coord, update, finished, finished);
      __syncthreads();
      v.load({coord.row, coord.row}, staging(shared_));
      wait_for_tiles();
      tile.solve(v.rows_of(coord));
      b.store(coord, shared_.rows);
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
    const Handoff<Real> handoff(static_cast<Four<Real>*>(panel.handoff) +
                                Size{coord.row} * tile_side * tile_side / 4);
    if (coord.row == coord.column) {
      tile.factor(a.rows_of(coord), handoff);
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
    a.store({coord.column, coord.row}, nullptr);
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

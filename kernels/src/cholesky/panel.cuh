// A band of U, and substitution with U, a tile at a time. Tickets number the tiles along the rows.
// A block adds up each term of its tile as soon as the tiles above are final, so while one block
// factors a tile of the diagonal, the others are looking as far ahead as the device has room for.
#pragma once

#include "progress.cuh"
#include "split_sums.cuh"
#include "sums.cuh"

namespace ptxrt::potrf {

template <class Real, Engine By>
class Worker {
 public:
  __device__ explicit Worker(unsigned char* shared_memory)
      : ring_(shared_memory),
        bench_(*reinterpret_cast<Bench<Real>*>(shared_memory + ring_bytes(By, sizeof(Real)))),
        team_(bench_.messages) {}

  __device__ void factor(Real* corner, const Band& band) const {
    const Tiles<Real> a{corner, band.order, band.order, {band.pitch, 1}};
    const unsigned across = tiles_in(band.order);
    unsigned row = 0;
    unsigned above = 0;  // The tiles in the rows above that one.
    while (true) {
      const unsigned ticket = team_.take_ticket(band.progress.tickets);
      for (; row < band.tile_rows && ticket >= above + across - row; ++row) above += across - row;
      if (row == band.tile_rows) return;
      if (band.progress.updated != nullptr) {
        const unsigned square = row * tile_side / square_side;
        const unsigned squares = (band.order + square_side - 1) / square_side - square;
        team_.await_one(band.progress.updated + square, squares * square_warps);
      }
      factor_tile(a, band, {row, row + ticket - above});
    }
  }

  __device__ void substitute(Real* v_corner, Real* b_corner, const Substitution& system,
                             const Progress& progress) const {
    const Tiles<Real> v{v_corner, system.order, system.order, system.v};
    const Tiles<Real> b{b_corner, system.order, system.columns, {system.b_row_step, 1}};
    const unsigned across = tiles_in(system.columns);
    while (true) {
      const unsigned ticket = team_.take_ticket(progress.tickets);
      const Place place{ticket / across, ticket % across};
      if (place.row >= tiles_in(system.order)) return;
      unsigned* finished = progress.finished + place.column;
      Sums<Real, By> sums(v, b, place, ring_, staging(bench_));
      Elimination<Real> tile = reduced(b, place, sums, finished, finished);
      __syncthreads();
      v.load({place.row, place.row}, staging(bench_));
      wait_for_tiles();
      tile.substitute(v.rows_of(place));
      b.store(place, bench_.rows);
      team_.announce(finished);
    }
  }

 private:
  __device__ void factor_tile(const Tiles<Real>& a, const Band& band, Place place) const {
    unsigned* const finished = band.progress.finished;
    auto sums = [&] {
      if constexpr (By == Engine::split) {
        return SplitSums(band, place, ring_, staging(bench_));
      } else {
        return Sums<Real, By>(a, a, place, ring_, staging(bench_));
      }
    }();
    Elimination<Real> tile = reduced(a, place, sums, finished + place.row, finished + place.column);
    const Relay<Real> relay(static_cast<Four<Real>*>(band.relay) +
                            Size{place.row} * tile_side * tile_side / 4);
    if (place.row == place.column) {
      tile.factor(a.rows_of(place), relay);
      a.store(place, bench_.rows);
      return;
    }
    tile.substitute(relay);
    // Later sums read the packed tile where there is one, so the other need not keep them waiting.
    if constexpr (By == Engine::split) {
      sums.pack(bench_.rows);
      team_.announce(finished + place.column);
      a.store(place, bench_.rows);
    } else {
      a.store(place, bench_.rows);
      team_.announce(finished + place.column);
    }
    a.store({place.column, place.row}, nullptr);
  }

  /// A tile less its sums, whose operands come from the columns that the counters stand for.
  template <class ItsSums>
  __device__ Elimination<Real> reduced(const Tiles<Real>& matrix, Place place, ItsSums& sums,
                                       const unsigned* left, const unsigned* right) const {
    matrix.load(place, staging(bench_));
    for (unsigned added = 0; added < place.row;) {
      const unsigned ready = min(team_.await_both(left, right, added + 1), place.row);
      sums.add(added, ready);
      added = ready;
    }
    wait_for_tiles();
    if (place.row != 0) sums.subtract();
    __syncthreads();
    return Elimination<Real>(bench_);
  }

  unsigned char* ring_;
  Bench<Real>& bench_;
  Team team_;
};

}  // namespace ptxrt::potrf

// What the kernels behind Lapack and their launchers agree on. NVRTC reads this file too.
#pragma once

#include "layout.hpp"

namespace ptxrt::ops::potrf {

/// A matrix's strides in elements. A negative stride is a Size that has wrapped around.
struct MatrixStrides {
  Size row;
  Size column;
};

/// Where the elements of each matrix of a batch lie.
struct StridedMatrices : gemm::BatchedMatrix {
  MatrixStrides strides;
};

/// The ticket counter has a cache line to itself, away from the counters that blocks spin on.
constexpr unsigned first_counter = 32;

/// The blocks of tiles.cuh that fit in an SM of an H100.
constexpr int batched_blocks_per_sm(DataType type) { return type == DataType::f32 ? 4 : 2; }

/// POTRF of `count` matrices of a batch, from matrix `first` on.
struct BatchedPotrfParams {
  Size order;
  Size first;
  unsigned count;
  StridedMatrices u;
};

/// The triangular solve (TRSM) Vᵀ X = B, for an upper triangular V. A job is a slab of one matrix's
/// columns, and a launch takes `jobs` of them, from `first_job` on.
struct TrsmParams {
  Size order;
  Size columns;
  StridedMatrices v;
  StridedMatrices b;
  bool unit_diagonal;
  Size slabs;  ///< In each matrix.
  Size first_job;
  unsigned jobs;

  /// Makes this the solve of V X = B: V is transposed, and the unknowns are counted from the last.
  constexpr void reverse() {
    const auto [down, across] = v.strides;
    v.offset += (order - 1) * (down + across);
    v.strides = {-across, -down};
    b.offset += (order - 1) * b.strides.row;
    b.strides.row = -b.strides.row;
  }
};

/// The tile of a ticket. Every job's first row of tiles comes before any job's second.
struct TrsmJob {
  unsigned row;
  unsigned index;  ///< Among the launch's jobs.
  Size matrix;
  unsigned slab;

  constexpr TrsmJob(const TrsmParams& params, unsigned ticket)
      : row(ticket / params.jobs),
        index(ticket % params.jobs),
        matrix((params.first_job + index) / params.slabs),
        slab(static_cast<unsigned>((params.first_job + index) % params.slabs)) {}
};

/// slab_solver.cuh keeps this many tiles of V in shared memory, and all of a slab's tiles.
constexpr unsigned slab_stages = 2;

constexpr Size slab_shared_bytes(Size order, DataType type) {
  return (slab_stages + (order + tile_side - 1) / tile_side) * tile_side * tile_pitch *
         size_of(type);
}

/// The widest slab of few_columns.cu.
constexpr int few_columns = 16;

/// The shared memory of few_columns.cuh. The right-hand sides lie column by column.
template <class Real, int Columns>
struct alignas(32) FewColumnsStorage {
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  Real tile[tile_side][tile_pitch];
  Real own[Columns][tile_pitch];    ///< The block's rows of B, and then of X.
  Real above[Columns][tile_pitch];  ///< The rows of X that the tile multiplies.
  unsigned broadcast[2];
  // NOLINTEND(modernize-avoid-c-arrays)
};

/// small.cu takes matrices up to this order.
constexpr Size max_small_order = 32;
constexpr unsigned small_threads = 128;

/// The substitutions with an upper triangular U: forward solves Uᵀ X = B, and backward U X = B.
enum class Sweep { forward, backward, both };

struct SmallSolveParams {
  unsigned order;
  Size columns;
  StridedMatrices u;
  StridedMatrices b;
  Sweep sweep;
  bool unit_diagonal;
  Size slabs;
  Size jobs;
};

enum class BandAction { copy, swap, scale, fill };

/// The elements (i, j) of a batch with first_diagonal <= j - i <= last_diagonal.
struct Band {
  Size rows;
  Size columns;
  Size count;
  long long first_diagonal;
  long long last_diagonal;
};

/// A thread of band.cuh takes this many elements of a row.
constexpr unsigned band_thread_elements = 4;

struct BandParams {
  Band band;
  StridedMatrices to;
  StridedMatrices from;
  BandAction action;
  double value;  ///< The factor of `scale`, or what `fill` stores.
  unsigned blocks_down;
  unsigned blocks_across;
};

/// The most right-hand sides that refine.cu takes.
constexpr unsigned max_refined_columns = 16;

/// What refine.cu finds of one column's residual r = b - A x, with s = |A||x| + |b|.
struct ResidualNorms {
  double residual;       ///< The largest |r_i|.
  double scale;          ///< The largest s_i.
  double componentwise;  ///< The largest |r_i| / s_i.
};

/// As in LAPACK's dsposv.
constexpr unsigned max_refinement_steps = 30;

/// One measure of the backward error, after the last step and after the one before.
struct ErrorHistory {
  double last;
  double earlier;
};

struct RefineProgress {
  unsigned steps;
  bool has_stopped;  ///< From then on, the kernels of a step return at once.
  bool is_refined;
};

/// What the steps of one refinement pass on, in device memory. It starts as zeros.
struct RefineState {
  RefineProgress progress;
  ErrorHistory normwise;
  ErrorHistory componentwise;
  unsigned arrivals;  ///< The blocks of refine_residual that have added to `norms`.

  // NOLINTBEGIN(modernize-avoid-c-arrays)
  ResidualNorms norms[max_refined_columns];

  /// Each column's residual is divided by this power of two, to keep it within FP32's range.
  int exponents[max_refined_columns];
  // NOLINTEND(modernize-avoid-c-arrays)
};

/// A X = B for a symmetric A. Every other matrix of refine.cu lies column by column, without gaps.
struct RefineParams {
  Size order;
  unsigned columns;
  MatrixStrides a;  ///< Those of its upper triangle.
  MatrixStrides b;
  Size scratch_words;  ///< Those of both sweeps.
};

}  // namespace ptxrt::ops::potrf

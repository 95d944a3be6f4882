// The FP64 mainloop for Hopper. A producer warpgroup loads K-tiles into a pipeline, by TMA where it
// can, and consumer warps multiply them with m16n8k16 MMAs. Operands keep the orientation that they
// have in global memory, so no transpose costs anything: it only changes each lane's offsets.
#pragma once

#include "common/cp_async.cuh"
#include "common/mma.cuh"
#include "common/pipeline.cuh"
#include "common/tma.cuh"
#include "common/warpgroup.cuh"
#include "gemm/tile_job.cuh"
#include "tma_layout.hpp"

namespace ptxrt::ops::gemm {

/// Where a value lies in its square.
__device__ inline unsigned square_offset(unsigned line, unsigned position) {
  return line * 128 + (position * 8 ^ line % 8 * 16);
}

/// One operand's tile of `Rows` rows, on its way to shared memory.
template <int Rows>
class SquareLoader {
 public:
  static constexpr int bytes = Rows / square_side * square_bytes;

  __device__ SquareLoader(const double* matrices, const BatchedMatrix& batch,
                          const Strides& strides, Size rows, unsigned tile, unsigned product)
      : strides_(strides),
        origin_(batch.of(matrices, product) + Size{tile} * Rows * strides.mn),
        top_(tile * Rows),
        rows_(min(rows - Size{tile} * Rows, Size{Rows})),
        matrix_(batch.stride == 0 ? 0 : product) {}

  /// By one thread. A K-major operand is one box, and any other a box for each square.
  __device__ void load_by_tma(const hopper::TensorMap& map, unsigned to, unsigned k,
                              unsigned barrier) const {
    if (strides_.k == 1) return hopper::tma_copy_3d(to, map, {k, top_, matrix_}, barrier);
#pragma unroll 1
    for (int row = 0; row < Rows; row += square_side)
      hopper::tma_copy_3d(to + row * 128, map, {top_ + row, k, matrix_}, barrier);
  }

  /// By the whole warpgroup, with zeros beyond the matrix.
  __device__ void copy(unsigned to, Size k, int k_count) const {
    const bool is_k_major = strides_.k == 1;
    const Size pitch = is_k_major ? strides_.mn : strides_.k;
    const double* const from = origin_ + k * strides_.k;
    is_vector_aligned<2>(from, pitch) && (is_k_major ? k_count : rows_) % 2 == 0
        ? copy_by<2>(to, from, k_count, pitch)
        : copy_by<1>(to, from, k_count, pitch);
  }

 private:
  /// Each step of the warpgroup copies 8 Count lines, which leaves a thread's swizzle the same.
  template <int Count>
  __device__ void copy_by(unsigned to, const double* from, int k_count, Size pitch) const {
    constexpr int line_threads = square_side / Count;
    constexpr int step = producer_threads / line_threads;
    const unsigned thread = opaque(threadIdx.x) % producer_threads;
    const int line = thread / line_threads;
    const int position = thread % line_threads * Count;
    to += square_offset(line, position);
    from += line * pitch + position;
    if (strides_.k == 1) {
      const int rows_left = position < k_count ? rows_ - line : 0;
#pragma unroll
      for (int row = 0; row < Rows; row += step, from += step * pitch)
        ampere::cp_async<Count * 8>(to + row * 128, from, row < rows_left);
      return;
    }
#pragma unroll
    for (int first = 0; first < square_side; first += step, from += step * pitch) {
      const int rows_left = first + line < k_count ? rows_ - position : 0;
#pragma unroll
      for (int row = 0; row < Rows; row += square_side)
        ampere::cp_async<Count * 8>(to + (first + row) * 128, from + row, row < rows_left);
    }
  }

  const Strides& strides_;
  const double* origin_;
  unsigned top_;
  int rows_;
  unsigned matrix_;
};

/// Reads a lane's MMA fragments from an operand's squares.
class SquareReader {
 public:
  /// An MMA may take its values of K in any order. The four lanes of a row take 0, 3, 12 and 15,
  /// each XORed with 0, 1, 4 and 5, which has no bank conflicts in either orientation.
  __device__ SquareReader(bool is_k_major, unsigned thread, unsigned first_byte) {
    const unsigned t = thread % 4;
#pragma unroll
    for (unsigned i = 0; i < 8; ++i) {
      const unsigned k = (t % 2 * 3 + t / 2 * 12) ^ (i / 2 % 2 + i / 4 * 4);
      const unsigned row = i % 2 * 8 + thread % 32 / 4;
      offsets_[i / 2][i % 2] =
          opaque(first_byte + (is_k_major ? square_offset(row, k) : square_offset(k, row)));
    }
  }

  /// The fragment of A for the 16 rows of a square, in the stage at this address.
  __device__ void read(unsigned stage, int square, double (&to)[2][2][2]) const {
#pragma unroll
    for (int i = 0; i < 8; ++i)
      to[i / 4][i / 2 % 2][i % 2] = value(stage, 2 * square + i % 2, i / 2);
  }

  /// The fragment of B for a group of eight rows.
  __device__ void read(unsigned stage, int group, double (&to)[2][2]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) to[i / 2][i % 2] = value(stage, group, i);
  }

 private:
  __device__ double value(unsigned stage, int group, int i) const {
    double value;
    asm volatile("ld.shared.f64 %0, [%1];"
                 : "=d"(value)
                 : "r"(stage + offsets_[i][group % 2] + group / 2 * square_bytes)
                 : "memory");
    return value;
  }

  unsigned offsets_[4][2];
};

/// A warp's accumulators. A lane has every eighth row, and a pair from every eight columns.
template <TileShape Shape>
struct MmaSums {
  static constexpr int rows = Shape.warp_rows / 8;
  static constexpr int pairs = Shape.warp_columns / 8;
  static constexpr int warps_across = Shape.columns / Shape.warp_columns;

  Vector<double, 2> sums[rows * pairs] = {};

  static __device__ int top(unsigned thread) {
    return thread / 32 / warps_across * Shape.warp_rows;
  }
  static __device__ int left(unsigned thread) {
    return thread / 32 % warps_across * Shape.warp_columns;
  }

  /// Accumulates the product of a square of A and a group of B's rows.
  __device__ void add(int square, int group, const double (&a)[2][2][2], const double (&b)[2][2]) {
    auto& upper = sums[2 * square * pairs + group].values;
    auto& lower = sums[(2 * square + 1) * pairs + group].values;
    double d[] = {upper[0], upper[1], lower[0], lower[1]};
    ampere::mma(d, a, b[0], b[1]);
#pragma unroll
    for (int e = 0; e < 4; ++e) (e < 2 ? upper : lower)[e % 2] = d[e];
  }

  /// Stores the pairs for which `wanted(row, column)` holds, by their place in the tile.
  template <class Wanted>
  __device__ void store(TileCoord coord, const Epilogue<double>& epilogue, Wanted wanted) {
    const unsigned thread = opaque(threadIdx.x);
    const auto store_from = [&](int row, int column, auto& vectors, auto offset) {
      row += top(thread);
      column += left(thread);
      epilogue.store(Size{coord.row} * Shape.rows + row,
                     Size{coord.column} * Shape.columns + column, vectors, offset,
                     [&](int r) { return wanted(row + offset(r).x, column + offset(r).y); });
    };
    const unsigned lane = thread % 32;
    if (is_vector_aligned<2>(epilogue.c, epilogue.pitch)) {
      return store_from(lane / 4, lane % 4 * 2, sums, [](int r) {
        return int2{r / pairs * 8, r % pairs * 8};
      });
    }

    // Single values from this layout would fill half of each sector, so a warp stores whole rows.
#pragma unroll
    for (int first = 0; first < Shape.warp_rows; first += column_rows) {
      Vector<double, 1> column[column_rows];
      transpose(first, lane, column);
      store_from(first, lane / 8 * 8 + lane % 4 * 2 + lane / 4 % 2, column, [](int r) {
        return int2{r, 0};
      });
    }
  }

 private:
  static constexpr int column_rows = 16;

  /// Gives each lane one of the warp's columns, from row `first` on. Each round of shuffles
  /// exchanges a bit of the row for a bit of the column.
  __device__ void transpose(int first, unsigned lane,
                            Vector<double, 1> (&column)[column_rows]) const {
    static_assert(Shape.warp_columns == 32);
#pragma unroll
    for (int i = 0; i < column_rows; ++i) column[i] = {sums[(first + i) / 2].values[i % 2]};
#pragma unroll
    for (int bit = 1; bit < 8; bit *= 2) {
      const bool is_upper = (lane & 4 * bit) != 0;
#pragma unroll
      for (int i = 0; i < column_rows; ++i) {
        if ((i & bit) != 0) continue;
        double& low = column[i].values[0];
        double& high = column[i + bit].values[0];
        const double received = __shfl_xor_sync(~0U, is_upper ? low : high, 4 * bit);
        low = is_upper ? received : low;
        high = is_upper ? high : received;
      }
    }
  }
};

/// The body of a persistent kernel. `for_each_job(visit)` calls visit(job) for each of the block's
/// TileJobs, and `store(job, sums)` is the epilogue.
template <TileShape Shape>
struct TmaTiles {
  using Pipeline = hopper::Pipeline<Shape.stages, tma_stage_bytes(Shape)>;
  using LoaderA = SquareLoader<Shape.rows>;
  using LoaderB = SquareLoader<Shape.columns>;

  const double* a;
  const double* b;
  double* c;
  const GemmParams& params;
  const hopper::TensorMap& a_map;
  const hopper::TensorMap& b_map;
  MappedOperands mapped;
  unsigned char* memory;  ///< Aligned to 1024 bytes, the swizzle's period.

  template <class ForEachJob, class Store>
  __device__ void run(ForEachJob for_each_job, Store store) const {
    Pipeline pipeline(memory);
    pipeline.init_barriers(copies() ? producer_threads + 1 : 1,
                           Shape.threads() / (copies() ? 1 : 32));
    if (hopper::warpgroup() == Shape.threads() / 128) {
      hopper::shrink_registers<40>();
      if (!copies() && threadIdx.x % producer_threads >= 32) return;
      for_each_job([&](const TileJob& job) { produce(pipeline, job); });
      ampere::cp_async_commit();
      ampere::cp_async_wait<0>();
    } else {
      hopper::grow_registers<Shape.blocks_per_sm == 1 ? 232 : 216>();
      for_each_job([&](const auto& job) {
        MmaSums<Shape> sums;
        consume(pipeline, job, sums);
        store(job, sums);
      });
    }
  }

 private:
  /// Whether an operand comes by cp.async.
  __device__ bool copies() const { return !mapped.a || !mapped.b; }

  __device__ void produce(Pipeline& pipeline, const TileJob& job) const {
    const LoaderA of_a(a, params.batch.a, params.a, params.m, job.coord.row, job.product);
    const LoaderB of_b(b, params.batch.b, params.b, params.n, job.coord.column, job.product);
    const Size end = job.range.first + job.range.count;
    for (Size k = job.range.first; k < end; k += square_side) {
      const unsigned stage = pipeline.producer_acquire();
      const unsigned full = pipeline.full_barrier(stage);
      const unsigned to = pipeline.address(stage);
      if (threadIdx.x % producer_threads == 0) {
        hopper::mbarrier_arrive_expecting(full,
                                          mapped.a * LoaderA::bytes + mapped.b * LoaderB::bytes);
        if (mapped.a) of_a.load_by_tma(a_map, to, k, full);
        if (mapped.b) of_b.load_by_tma(b_map, to + LoaderA::bytes, k, full);
      }
      __syncwarp();  // A lane that fell a whole turn behind would miss its phase.
      if (!copies()) continue;
      const int k_count = min(end - k, Size{square_side});
      if (!mapped.a) of_a.copy(to, k, k_count);
      if (!mapped.b) of_b.copy(to + LoaderA::bytes, k, k_count);
      hopper::mbarrier_arrive_after_cp_async(full);
    }
    if (job.partial >= 0) return;
    Epilogue(params.batch.c.of(c, job.product), params)
        .template prefetch<Shape.rows, Shape.columns, 32>(Size{job.coord.row} * Shape.rows,
                                                          Size{job.coord.column} * Shape.columns);
  }

  /// Each fragment is read while the MMAs before it run, also from one stage to the next.
  __device__ void consume(Pipeline& pipeline, const TileJob& job, MmaSums<Shape>& sums) const {
    const unsigned thread = opaque(threadIdx.x);
    const SquareReader of_a(params.a.k == 1, thread, sums.top(thread) * 128);
    const SquareReader of_b(params.b.k == 1, thread, LoaderA::bytes + sums.left(thread) * 128);
    constexpr int squares = Shape.warp_rows / square_side;
    constexpr int groups = MmaSums<Shape>::pairs;
    if (job.range.count == 0) return;

    double a[2][2][2][2], b[groups][2][2];
    unsigned stage = pipeline.consumer_wait();
    of_a.read(pipeline.address(stage), 0, a[0]);
#pragma unroll
    for (int j = 0; j < groups; ++j) of_b.read(pipeline.address(stage), j, b[j]);
    const auto multiply_stage = [&](bool has_next) {
#pragma unroll
      for (int i = 0; i + 1 < squares; ++i) {
        of_a.read(pipeline.address(stage), i + 1, a[(i + 1) % 2]);
#pragma unroll
        for (int j = 0; j < groups; ++j) sums.add(i, j, a[i % 2], b[j]);
      }
      hopper::fence_async_proxy();  // Or TMA could overwrite what a load has yet to read.
      __syncwarp();
      // One lane would do for cp.async too, but racecheck follows only a thread's own arrival.
      if (copies() || threadIdx.x % 32 == 0) pipeline.consumer_release(stage);
      if (has_next) {
        stage = pipeline.consumer_wait();
        of_a.read(pipeline.address(stage), 0, a[0]);
      }
#pragma unroll
      for (int j = 0; j < groups; ++j) {
        sums.add(squares - 1, j, a[1], b[j]);
        if (has_next) of_b.read(pipeline.address(stage), j, b[j]);
      }
    };
#pragma unroll 1
    for (unsigned left = (job.range.count - 1) / square_side; left != 0; --left)
      multiply_stage(true);
    multiply_stage(false);
  }
};

}  // namespace ptxrt::ops::gemm

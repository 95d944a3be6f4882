// The end of a warp's work on a subtile, which is 128 x 128 elements of C: it recomputes the few
// elements that fail the guard, and stores its rows.
#pragma once

#include "common/compiler_hints.cuh"
#include "gemm/block_tile.cuh"
#include "gemm/tile_job.cuh"
#include "guard.cuh"

namespace ptxrt::ops::split {

/// A kernel's arguments.
struct Problem {
  const float* a;
  const float* b;
  float* c;
  float* partials;
  const gemm::GemmParams& params;
  const gemm::TileSchedule& schedule;

  __device__ gemm::TileJob job(unsigned index) const { return {schedule, index, params.k}; }
  __device__ const float* a_of(const gemm::TileJob& job) const {
    return params.batch.a.of(a, job.product);
  }
  __device__ const float* b_of(const gemm::TileJob& job) const {
    return params.batch.b.of(b, job.product);
  }
};

/// Beyond this many failures in a warp's rows, recomputing the whole subtile is faster.
constexpr unsigned max_single_failures = 8;

/// This many failures are more than a few rows or columns with Inf or NaN could cause.
constexpr unsigned hopeless_failures = 4 * packed_rows;

enum class Outcome { stored, failed, hopeless };

/// One of the `Subtiles` subtiles of a job's tile. With `IsTransposed`, the rows of a Fragment are
/// two adjacent columns of C.
template <unsigned Subtiles, bool IsTransposed = false>
class Subtile {
 public:
  static constexpr unsigned per_tile = Subtiles;

  /// The consumer warpgroup that has an element of the subtile.
  static __device__ unsigned warpgroup_of(unsigned row, unsigned column) {
    return (IsTransposed ? column : row) / 64;
  }

  __device__ Subtile(const Problem& problem, const gemm::TileJob& job, unsigned index)
      : problem_(problem), job_(job), coord_{job.coord.row, job.coord.column * Subtiles + index} {}

  __device__ bool is_inside() const {
    return top() < problem_.params.m && left() < problem_.params.n;
  }

  __device__ gemm::Epilogue<float> epilogue() const {
    return job_.epilogue<packed_rows, Subtiles * packed_rows>(problem_.c, problem_.partials,
                                                              problem_.params);
  }

  /// The subtile's mainloop by fused multiply-adds, over part of the job's K.
  template <gemm::TileShape Shape = fallback_shape>
  __device__ gemm::BlockTile<float, Shape> fallback(gemm::KRange range, void* shared_memory) const {
    return {problem_.a_of(job_), problem_.b_of(job_), problem_.params, coord_, range,
            shared_memory};
  }

  /// Stores this warp's rows, unless `any(condition)`, a vote of some warps, finds that one has too
  /// many failures. Then none of them touches C, whose old values the fallback may need.
  template <class Vote>
  __device__ Outcome finish(GuardedSums& sums, StoreBuffer& buffer, Vote any) const {
    const unsigned long long failures =
        sums.failures(tolerance_of(problem_.params.k), job_.range.count);
    const unsigned count = __reduce_add_sync(~0U, __popcll(failures));
    if (any(count > max_single_failures))
      return any(count > hopeless_failures) ? Outcome::hopeless : Outcome::failed;
    if (count != 0) recompute_singly(sums.totals, failures, __all_sync(~0U, sums.are_finite()));
    IsTransposed ? store_transposed(sums.totals) : store(sums.totals, buffer);
    __syncwarp();  // Lets ptxas keep the loop's state in uniform registers.
    return Outcome::stored;
  }

 private:
  __device__ Size top() const { return Size{coord_.row} * packed_rows; }
  __device__ Size left() const { return Size{coord_.column} * packed_rows; }

  /// The whole warp works on one element at a time.
  __device__ void recompute_singly(Fragment& totals, unsigned long long failures,
                                   bool are_finite) const {
    for (unsigned lanes; (lanes = __ballot_sync(~0U, failures != 0)) != 0;) {
      const unsigned owner = __ffs(lanes) - 1;
      const unsigned failed = __shfl_sync(~0U, __ffsll(failures) - 1, owner);
      const unsigned r = row_index(failed);
      const unsigned across = fragment_column(failed, owner);
      const float sum =
          dot_product(top() + (IsTransposed ? across : fragment_row(r, owner)),
                      left() + (IsTransposed ? adjacent_row(r, owner) : across), are_finite);
      if (threadIdx.x % 32 != owner) continue;
      failures &= failures - 1;
#pragma unroll
      for (unsigned e = 0; e < 64; ++e) totals[e] = e == failed ? sum : totals[e];
    }
  }

  /// Most failures are of sparse data. So if the values `are_finite`, the operand that is
  /// slower to read is read only beside the other's non-zero values.
  __device__ float dot_product(Size row, Size column, bool are_finite) const {
    const gemm::GemmParams& params = problem_.params;
    if (row >= params.m || column >= params.n) return 0;
    const Size first = job_.range.first + threadIdx.x % 32;
    const float* a = problem_.a_of(job_) + row * params.a.mn + first * params.a.k;
    const float* b = problem_.b_of(job_) + column * params.b.mn + first * params.b.k;
    const bool a_leads = params.a.k <= params.b.k;
    const float* leader = a_leads ? a : b;
    const float* follower = a_leads ? b : a;
    const Size leader_step = 32 * min(params.a.k, params.b.k);
    const Size follower_step = 32 * max(params.a.k, params.b.k);

    constexpr int batch = 8;
    float sum = 0;
    for (long long left = job_.range.count - threadIdx.x % 32; left > 0; left -= 32 * batch) {
      float x[batch], y[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i, leader += leader_step) x[i] = 32 * i < left ? *leader : 0;
#pragma unroll
      for (int i = 0; i < batch; ++i, follower += follower_step)
        y[i] = 32 * i < left && (x[i] != 0 || !are_finite) ? *follower : 0;
#pragma unroll
      for (int i = 0; i < batch; ++i) sum = fmaf(x[i], y[i], sum);
    }
#pragma unroll
    for (unsigned other = 16; other != 0; other /= 2) sum += __shfl_xor_sync(~0U, sum, other);
    return sum;
  }

  /// Every four elements of a transposed fragment are a 2 x 2 block of C. Half of them at a time
  /// leave registers for the addresses.
  __device__ void store_transposed(const Fragment& totals) const {
    const gemm::Epilogue<float> to = epilogue();
#pragma unroll
    for (unsigned first = 0; first < 64; first += 32) {
      Vector<float, 2> pairs[16];
#pragma unroll
      for (unsigned e = 0; e < 32; ++e)
        pairs[e / 4 * 2 + e % 2].values[row_index(e)] = totals[first + e];
      to.store(top() + fragment_column(first), left() + adjacent_row(0), pairs, [](int i) {
        return int2{i / 2 * 8 + i % 2, 0};
      });
    }
  }

  /// The sums pass through shared memory, 8 x 64 at a time, so that the accesses to C are
  /// coalesced.
  __device__ void store(const Fragment& totals, StoreBuffer& buffer) const {
    const gemm::Epilogue<float> to = epilogue();
    const gemm::Diagonals band = to.diagonals(top() + fragment_row(0, 0), left());
    const bool has_vectors = (left() + packed_rows <= to.n || to.n % 4 == 0) &&
                             is_vector_aligned<4>(to.c, to.pitch) && band.cover(16, packed_rows);
    const int rows = static_cast<int>(min(to.m - top(), Size{packed_rows}) - fragment_row(0, 0));
    const int columns = static_cast<int>(min(to.n - left(), Size{packed_rows}));
    float* const origin = to.c + (top() + fragment_row(0, 0)) * to.pitch + left();
#pragma unroll
    for (int part = 0; part < 4; ++part) {
      const int down = part / 2 * 8;
      const int across = part % 2 * 64;
#pragma unroll
      for (int e = part / 2 * 2; e < 32; e += 4) {
        reinterpret_cast<float2&>(buffer[threadIdx.x % 32 / 4][fragment_column(e)]) = {
            totals[across / 2 + e], totals[across / 2 + e + 1]};
      }
      __syncwarp();
      float* const corner = origin + down * to.pitch + across;
      // A bit for each of the buffer's rows that is wanted in one of its columns.
      const auto wanted_rows = [&](int column) {
        const int j = across + column;
        const int end = j < columns ? min(rows, j - band.first + 1) : 0;
        const auto above = [&](int i) { return (1U << max(0, min(i - down, 8))) - 1; };
        return above(end) & ~above(j - band.last);
      };
      has_vectors ? copy_out<4>(buffer, to, corner, wanted_rows)
                  : copy_out<1>(buffer, to, corner, wanted_rows);
      __syncwarp();
    }
  }

  /// Runs the epilogue on the buffer where it has `wanted_rows(column)`, `Count` values at a time.
  template <int Count, class WantedRows>
  static __device__ void copy_out(const StoreBuffer& buffer, const gemm::Epilogue<float>& to,
                                  float* corner, WantedRows wanted_rows) {
    using Values = Vector<float, Count>;
    constexpr int row_lanes = Count == 4 ? 16 : 32;
    constexpr int row_step = 32 / row_lanes;
    constexpr int per_row = 64 / (row_lanes * Count);
    const unsigned lane = opaque(threadIdx.x) % 32;
    const int row = lane / row_lanes;
    const int column = lane % row_lanes * Count;
    Values values[16 / Count];
#pragma unroll
    for (int i = 0; i < 16 / Count; ++i) {
      values[i] = reinterpret_cast<const Values&>(
          buffer[row + i / per_row * row_step][column + i % per_row * 32]);
#pragma unroll
      for (int e = 0; e < Count; ++e) values[i].values[e] *= to.alpha;
    }
    const unsigned wanted[] = {wanted_rows(column) >> row, wanted_rows(column + 32)};
    const auto for_each_inside = [&](auto visit) {
      float* line = corner + row * to.pitch + column;
#pragma unroll
      for (int i = 0; i < 16 / Count; ++i) {
        if ((wanted[i % per_row] >> i / per_row * row_step & 1) != 0)
          visit(reinterpret_cast<Values&>(line[i % per_row * 32]), values[i]);
        if ((i + 1) % per_row == 0) line += row_step * to.pitch;
      }
    };
    if (to.beta != 0) {
      for_each_inside([&](Values old, Values& sums) {
#pragma unroll
        for (int e = 0; e < Count; ++e)
          sums.values[e] = fmaf(to.beta, old.values[e], sums.values[e]);
      });
    }
    for_each_inside([](Values& elements, const Values& sums) { elements = sums; });
  }

  const Problem& problem_;
  const gemm::TileJob& job_;
  TileCoord coord_;
};

}  // namespace ptxrt::ops::split

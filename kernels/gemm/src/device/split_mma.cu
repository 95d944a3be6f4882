// FP32 C = alpha A B + beta C by the FP16 split on mma.sync, for GPUs from sm_80. matmul_pack
// converts A and B into scaled tiles in the workspace, and a block multiplies one job's 128 x 128
// tile. split/guard.cuh has the numerical argument.
//
// Each of eight warps takes 16 rows, and holds its rows of a chunk of A in registers. So a ring of
// three tiles is enough for cp.async to load the next chunk meanwhile, and it fits in the
// 99 KB of shared memory that every such GPU has.

#define ROWS 128
#define COLUMNS 128

#include "common/mbarrier.cuh"
#include "last_wave_reduce.cuh"
#include "split/finish.cuh"
#include "split/pack_kernel.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::split;

namespace {

constexpr unsigned steps = chunk_k / 16;

/// The copy of a tile to shared memory, in parts, so that it can be spread among the products.
struct TileCopy {
  static constexpr unsigned part_bytes = 16 * consumer_threads;
  static constexpr unsigned parts = packed_tile_bytes / part_bytes + 1;

  unsigned char* to;
  const unsigned char* from;

  __device__ TileCopy(ScaledTile& tile, const unsigned char* packed)
      : to(tile.planes + opaque(16 * threadIdx.x)), from(packed + opaque(16 * threadIdx.x)) {}

  __device__ void start(unsigned part) const {
    const unsigned at = part * part_bytes;
    if (part + 1 < parts || (part + 1 == parts && at + 16 * threadIdx.x < sizeof(ScaledTile)))
      ampere::cp_async<16>(to + at, from + at);
  }
};

/// What undoes the gain of a tile's low parts.
__device__ float low_unscale(TileHeader header) {
  return (header.flags & wide_tile) != 0 ? 1 / wide_low_gain : 1;
}

/// A warp's 16 rows of a tile of A.
struct WarpRows {
  unsigned high[steps][4];
  unsigned low[steps][4];
  float unscales[2];
  TileHeader header;

  __device__ explicit WarpRows(const ScaledTile& tile)
      : unscales{tile.unscales[fragment_row(0)], tile.unscales[fragment_row(1)]},
        header(tile.header) {
    const unsigned row = threadIdx.x / 32 * 16 + threadIdx.x % 16;
    const unsigned first =
        hopper::shared_address(tile.planes) + swizzled(row, threadIdx.x % 32 / 16 * 16);
#pragma unroll
    for (unsigned s = 0; s < steps; ++s) {
      const unsigned at = first ^ 32 * s;
      ampere::load_matrices(high[s], at);
      ampere::load_matrices(low[s], at + plane_bytes);
    }
  }
};

/// The three products, eight columns at a time. The tensor cores truncate as they add, so the small
/// cross terms go first. `use(e, sum)` receives each element of a Fragment, and `between(j)`
/// is called before the j-th eight columns.
template <bool ArePlain, class Between, class Use>
__device__ void multiply(const WarpRows& a, const ScaledTile& b, Between between, Use use) {
  const float a_low_unscale = low_unscale(a.header);
  const float b_low_unscale = low_unscale(b.header);
  const unsigned first =
      hopper::shared_address(b.planes) + swizzled(threadIdx.x % 8, threadIdx.x % 32 / 8 * 16);
#pragma unroll
  for (unsigned j = 0; j < packed_rows / 8; ++j) {
    unsigned high[steps / 2][4], low[steps / 2][4];
#pragma unroll
    for (unsigned h = 0; h < steps / 2; ++h) {
      const unsigned at = (first ^ 64 * h) + 8 * j * row_bytes;
      ampere::load_matrices(high[h], at);
      ampere::load_matrices(low[h], at + plane_bytes);
    }
    between(j);
    const auto add_product = [](float(&sums)[4], const auto& rows, const auto& columns) {
#pragma unroll
      for (unsigned s = 0; s < steps; ++s)
        ampere::mma(sums, rows[s], {columns[s / 2][s % 2 * 2], columns[s / 2][s % 2 * 2 + 1]});
    };
    float sums[4] = {}, other[4] = {};
    add_product(sums, a.low, high);
    add_product(ArePlain ? sums : other, a.high, low);
#pragma unroll
    for (unsigned e = 0; e < 4 && !ArePlain; ++e)
      sums[e] = fmaf(sums[e], a_low_unscale, other[e] * b_low_unscale);
    add_product(sums, a.high, high);
#pragma unroll
    for (unsigned e = 0; e < 4; ++e) use(4 * j + e, sums[e]);
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(consumer_threads, 1)
    matmul(const float* a, const float* b, float* c, float* partials,
           const __grid_constant__ gemm::GemmParams params,
           const __grid_constant__ gemm::TileSchedule schedule,
           const __grid_constant__ PackedOperand packed_a,
           const __grid_constant__ PackedOperand packed_b) {
  extern __shared__ __align__(128) unsigned char shared[];
  const auto tile_at = [&](unsigned i) -> ScaledTile& {
    return *reinterpret_cast<ScaledTile*>(shared + i % 3 * workspace_tile_bytes);
  };
  const Problem problem{a, b, c, partials, params, schedule};
  const gemm::TileJob job = problem.job(blockIdx.x);
  const unsigned chunks = chunks_of(job.range.count);
  const unsigned char* of_a = packed_a.first_tile(job.product, job.coord.row, params.k);
  const unsigned char* of_b = packed_b.first_tile(job.product, job.coord.column, params.k);
  const auto loader_of = [&](unsigned chunk) {
    const Size offset = (job.range.first / chunk_k + chunk) * workspace_tile_bytes;
    return [exists = chunk < chunks, rows = TileCopy(tile_at(2 * chunk), of_a + offset),
            columns = TileCopy(tile_at(2 * chunk + 1), of_b + offset)](unsigned part) {
      if (!exists) return;
      rows.start(part);
      columns.start(part);
      if (part + 1 == TileCopy::parts) ampere::cp_async_commit();
    };
  };
  const auto load_at_once = [](const auto& load) {
#pragma unroll
    for (unsigned part = 0; part < TileCopy::parts; ++part) load(part);
  };

  GuardedSums sums;
  load_at_once(loader_of(0));
  for (unsigned chunk = 0; chunk < chunks; ++chunk) {
    ampere::cp_async_wait<0>();
    __syncthreads();
    const WarpRows rows(tile_at(2 * chunk));
    __syncthreads();
    const auto load_next = loader_of(chunk + 1);

    const ScaledTile& columns = tile_at(2 * chunk + 1);
    const unsigned flags = uniform(rows.header.flags | columns.header.flags);
    if (flags == 0) {
      const float unscale = rows.header.unscale * columns.header.unscale;
      multiply<true>(rows, columns, load_next,
                     [&](unsigned e, float sum) { sums.add_plain(e, sum, unscale); });
    } else if (products_vanish(flags)) {
      load_at_once(load_next);
    } else {
      Fragment partial;
      multiply<false>(rows, columns, load_next, [&](unsigned e, float sum) { partial[e] = sum; });
      sums.add(partial, rows.unscales, columns.unscales, (flags & faint_values) != 0,
               tolerance_of(params.k));
    }
  }

  // The vote's barrier also frees the tiles' memory for its other uses.
  const gemm::TileJob finished = problem.job(opaque(blockIdx.x));
  const Subtile<1> subtile(problem, finished, 0);
  const auto vote = [](bool condition) { return __syncthreads_or(condition) != 0; };
  StoreBuffer& buffer = reinterpret_cast<StoreBuffer*>(shared)[threadIdx.x / 32];
  if (subtile.finish(sums, buffer, vote) == Outcome::stored) return;
  const auto fallback = subtile.fallback(finished.range, shared);
  fallback.store(fallback.multiply(), subtile.epilogue());
}

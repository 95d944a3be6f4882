// The portable form of int8.cu, on mma.sync and cp.async, for sm_80 and later. A block multiplies
// one tile of 128 x 128 in one plane, and each of its eight warps takes 32 x 64 of that.

#include "common/mbarrier.cuh"
#include "gemm/block_tile.cuh"
#include "int8/convert.cuh"
#include "int8/fallback.cuh"

using namespace ptxrt;
using namespace ptxrt::ops;
using namespace ptxrt::ops::int8;

namespace {

constexpr unsigned stage_bytes = 2 * tile_bytes;

/// For each of a warp's two groups of 16 rows, eight MMAs side by side.
using Sums = int[2][8][4];

__device__ void copy_tile(unsigned char* to, const unsigned char* from) {
#pragma unroll
  for (unsigned at = 0; at < tile_bytes; at += portable_threads * 16)
    ampere::cp_async<16>(to + at + threadIdx.x * 16, from + at + threadIdx.x * 16);
}

__device__ void multiply_chunk(Sums& sums, unsigned stage, unsigned top, unsigned left) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (unsigned k = 0; k < chunk_k; k += 32) {
    unsigned a[2][4];
#pragma unroll
    for (unsigned i = 0; i < 2; ++i)
      ampere::load_matrices(a[i],
                            stage + split::swizzled(top + 16 * i + lane % 16, k + lane / 16 * 16));
#pragma unroll
    for (unsigned j = 0; j < 8; j += 2) {
      unsigned b[4];
      ampere::load_matrices(
          b, stage + tile_bytes +
                 split::swizzled(left + 8 * (j + lane / 16) + lane % 8, k + lane / 8 % 2 * 16));
#pragma unroll
      for (unsigned i = 0; i < 4; ++i)
        ampere::mma(sums[i % 2][j + i / 2], a[i % 2], {b[i / 2 * 2], b[i / 2 * 2 + 1]});
    }
  }
}

}  // namespace

/// gridDim.x counts the tiles of the listed blocks, and gridDim.y the planes.
extern "C" __global__ void __launch_bounds__(portable_threads, 2)
    matmul(const __grid_constant__ PanelProduct product, const __grid_constant__ ModuliTable table,
           const __grid_constant__ BlockList list) {
  extern __shared__ __align__(128) unsigned char stages[];
  const int level = product.level();
  const unsigned plane = blockIdx.y;
  if (level == levels || (plane >= table.bases[level].count && plane != sample_plane)) return;
  const auto block = list.blocks[blockIdx.x / 4];
  const unsigned char* a =
      product.a.packed + product.packed_offset(2 * block.row + blockIdx.x / 2 % 2, plane);
  const unsigned char* b =
      product.b.packed + product.packed_offset(2 * block.column + blockIdx.x % 2, plane);
  const unsigned chunks = product.plane_chunks(plane);
  const auto stage_of = [&](unsigned chunk) {
    return stages + chunk % portable_stages * stage_bytes;
  };
  const auto load = [&](unsigned chunk) {
    if (chunk < chunks) {
      copy_tile(stage_of(chunk), a + chunk * tile_bytes);
      copy_tile(stage_of(chunk) + tile_bytes, b + chunk * tile_bytes);
    }
    ampere::cp_async_commit();
  };

  const unsigned top = threadIdx.x / 64 * 32;
  const unsigned left = threadIdx.x / 32 % 2 * 64;
  Sums sums = {};
  for (unsigned chunk = 0; chunk + 1 < portable_stages; ++chunk) load(chunk);
  for (unsigned chunk = 0; chunk < chunks; ++chunk) {
    ampere::cp_async_wait<portable_stages - 2>();
    __syncthreads();  // This stage is full, and every thread has read the previous one.
    load(chunk + portable_stages - 1);
    multiply_chunk(sums, hopper::shared_address(stage_of(chunk)), top, left);
  }

  const Modulus modulus = table.moduli[plane % max_moduli];
  unsigned char* const tile =
      product.residues + product.residues_offset(blockIdx.x / 4, blockIdx.x % 4, plane);
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    store_residues(tile, (top + i / 4 * 16) * 2 + threadIdx.x % 32, left / 16 + i % 4, plane,
                   modulus, [&](int e) { return sums[i / 4][i % 4 * 2 + e / 4][e % 4]; });
  }
}

/// gridDim.y counts the quarters of a tile.
extern "C" __global__ void __launch_bounds__(portable_fallback.threads(),
                                             portable_fallback.blocks_per_sm)
    matmul_fallback(const double* a, const double* b, double* c,
                    const __grid_constant__ gemm::GemmParams params,
                    const __grid_constant__ gemm::TileSchedule schedule,
                    const __grid_constant__ PanelProduct product) {
  extern __shared__ __align__(128) unsigned char stages[];
  using Tile = gemm::BlockTile<double, portable_fallback>;
  using Warp = Tile::Warp;
  for_each_fallback_job(params, schedule, product, [&](const FallbackJob& job) {
    const Tile tile(params.batch.a.of(a, 0), params.batch.b.of(b, 0), params,
                    {2 * job.coord.row + blockIdx.y / 2, 2 * job.coord.column + blockIdx.y % 2},
                    job.range, stages);
    if (tile.top() >= params.m || tile.left() >= params.n) return;
    Warp warp = tile.multiply();
    const auto offset = [](int r) {
      return int2{Warp::row_step(r / Warp::vectors), r % Warp::vectors * 4 * Warp::vector};
    };
    const Size row = tile.top() + Warp::row(0);
    const Size column = tile.left() + Warp::column(0);
    gemm::Epilogue(params.batch.c.of(c, 0), params)
        .store(row, column, warp.sums, offset, [&](int r) {
          return job.wants(row % tile_lines + offset(r).x, column % tile_lines + offset(r).y);
        });
    __syncthreads();
  });
}

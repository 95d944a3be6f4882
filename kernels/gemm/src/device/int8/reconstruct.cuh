// The last pass: rebuilds a tile of C from its residues, and stores the elements that pass the
// guard. If a few fail, the block recomputes them in FP64. If many do, it leaves them to
// matmul_fallback. Adjacent elements pass or fail in pairs.
#pragma once

#include "gemm/epilogue.cuh"
#include "residues.cuh"

namespace ptxrt::ops::int8 {

/// The bit of FailedTile::pairs for an element of a tile.
__device__ inline unsigned pair_index(unsigned row, unsigned column) {
  return (row * tile_lines + column) / 2;
}
__device__ inline bool has_failed(const FailedTile& tile, unsigned row, unsigned column) {
  return (tile.pairs[pair_index(row, column) / 32] >> pair_index(row, column) % 32 & 1) != 0;
}

/// The whole block calls each member function.
class Reconstruction {
 public:
  struct Storage {
    GuardedLine lines[2][tile_lines];
    FailedTile failed;
    unsigned failures;
    double2 warp_sums[reconstruct_threads / 32];
    unsigned place_in_list;
  };

  /// Recomputing this many pairs singly takes about as long as recomputing the tile.
  static constexpr unsigned max_single_failures = 64;

  __device__ Reconstruction(Storage& shared, const gemm::GemmParams& params,
                            const PanelProduct& product, int level, uint2 tile)
      : shared_(shared),
        params_(params),
        product_(product),
        top_(tile.x * tile_lines),
        left_(tile.y * tile_lines) {
    const bool is_a = threadIdx.x < tile_lines;
    const Panel& panel = is_a ? product.a : product.b;
    const unsigned index = min((is_a ? top_ : left_) + threadIdx.x % tile_lines, panel.count - 1);
    const uint4* counts =
        reinterpret_cast<const uint4*>(panel.faint_counts) + Size{index} * product.sample_chunks();
    unsigned faint = 0;
    for (unsigned i = 0; i < product.sample_chunks(); ++i) {
      const uint4 some = counts[i];
      for (const unsigned four : {some.x, some.y, some.z, some.w})
        faint = dp4a(four, 0x01010101U, faint);
    }
    shared.lines[!is_a][threadIdx.x % tile_lines] =
        GuardedLine(panel.summaries[panel.line(index)], level, faint);
    static_assert(sizeof shared.failed.pairs == reconstruct_threads * sizeof(unsigned));
    shared.failed.pairs[threadIdx.x] = 0;
    if (threadIdx.x == 0) shared.failures = 0;
    __syncthreads();
  }

  /// Rebuilds the tile, stores it unless this is a probe, and returns how many pairs failed.
  template <int Level>
  __device__ unsigned rebuild(const unsigned char* residues, const ModuliTable& table,
                              const gemm::Epilogue<double>& epilogue) const {
    constexpr unsigned count = level_moduli[Level];
    const Basis& basis = table.bases[Level];
    const unsigned row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    const auto offset = [](int pair) { return int2{pair % 2 * 8, pair / 2 * 8}; };
#pragma unroll 1
    for (unsigned group = 0; group < 8; ++group) {
      const auto load = [&](unsigned plane) {
        return __ldcs(reinterpret_cast<const uint2*>(residues + plane * tile_bytes) +
                      group * reconstruct_threads + threadIdx.x);
      };
      uint2 bytes[count];
#pragma unroll
      for (unsigned plane = 0; plane < count; ++plane) bytes[plane] = load(plane);
      const uint2 samples = load(sample_plane);

      const unsigned column = group * 16 + threadIdx.x % 4 * 2;
      Vector<double, 2> pairs[4];
      bool passes[4];
#pragma unroll
      for (int pair = 0; pair < 4; ++pair) {
        const unsigned i = row + offset(pair).x;
        const unsigned j = column + offset(pair).y;
        passes[pair] = true;
#pragma unroll
        for (int e = 0; e < 2; ++e) {
          const int byte = pair % 2 * 2 + e;
          RemainderSum sum;
#pragma unroll
          for (unsigned plane = 0; plane < count; ++plane)
            sum.add(pair < 2 ? bytes[plane].x : bytes[plane].y, byte, basis.weights[plane]);
          const double scaled = sum.value(basis);
          const GuardedLine& a = shared_.lines[0][i];
          const GuardedLine& b = shared_.lines[1][j + e];
          const unsigned sample = (pair < 2 ? samples.x : samples.y) >> 8 * byte & 0xFF;
          passes[pair] &= passes_guard(a, b, scaled, sample, params_.k) ||
                          top_ + i >= product_.a.count || left_ + j + e >= product_.b.count;
          pairs[pair].values[e] = scaled * a.unscale * b.unscale;
        }
        if (!passes[pair]) {
          atomicOr(&shared_.failed.pairs[pair_index(i, j) / 32], 1U << pair_index(i, j) % 32);
          atomicAdd(&shared_.failures, 1);
        }
      }
      if (product_.probed_level != levels) continue;
      epilogue.store(product_.a.line(top_ + row), product_.b.line(left_ + column), pairs, offset,
                     [&](int pair) { return passes[pair]; });
    }
    __syncthreads();
    return shared_.failures;
  }

  /// Appends the tile to those of matmul_fallback.
  __device__ void list_as_failed() const {
    if (threadIdx.x == 0) shared_.place_in_list = atomicAdd(&product_.control->failed_tiles, 1);
    __syncthreads();
    FailedTile& listed = product_.failed_tiles[shared_.place_in_list];
    listed.pairs[threadIdx.x] = shared_.failed.pairs[threadIdx.x];
    if (threadIdx.x != 0) return;
    listed.row = product_.a.line(top_) / tile_lines;
    listed.column = product_.b.line(left_) / tile_lines;
  }

  __device__ void recompute_singly(const double* a, const double* b,
                                   const gemm::Epilogue<double>& epilogue) const {
    for (unsigned word = 0; word < reconstruct_threads; ++word) {
      for (unsigned bits = shared_.failed.pairs[word]; bits != 0; bits &= bits - 1) {
        const unsigned element = 2 * (word * 32 + __ffs(bits) - 1);
        const Size row = product_.a.line(top_ + element / tile_lines);
        const Size column = product_.b.line(left_ + element % tile_lines);
        const double2 sums =
            dot_products(a + row * params_.a.mn, b + column * params_.b.mn,
                         column + 1 < params_.n ? params_.b.mn : 0, terms_of(element));
        if (threadIdx.x < 2)
          epilogue.store(row, column + threadIdx.x, threadIdx.x == 0 ? sums.x : sums.y);
      }
    }
  }

 private:
  /// The range of K outside which a pair's terms are all zero. An Inf or a NaN leaves none such.
  __device__ uint2 terms_of(unsigned element) const {
    const GuardedLine& a = shared_.lines[0][element / tile_lines];
    const GuardedLine* const b = &shared_.lines[1][element % tile_lines];
    if (isnan(a.largest + b[0].largest + b[1].largest))
      return {0, static_cast<unsigned>(params_.k)};
    return {max(a.first_nonzero, min(b[0].first_nonzero, b[1].first_nonzero)),
            min(a.end_nonzero, max(b[0].end_nonzero, b[1].end_nonzero))};
  }

  /// A row times two columns that lie `next` apart.
  __device__ double2 dot_products(const double* row, const double* column, Size next,
                                  uint2 terms) const {
    double2 sums{};
#pragma unroll 4
    for (Size k = Size{terms.x} + threadIdx.x; k < terms.y; k += reconstruct_threads) {
      const double factor = row[k * params_.a.k];
      sums = {fma(factor, column[k * params_.b.k], sums.x),
              fma(factor, column[k * params_.b.k + next], sums.y)};
    }
    for (int step = 16; step != 0; step /= 2)
      sums = {sums.x + __shfl_xor_sync(~0U, sums.x, step),
              sums.y + __shfl_xor_sync(~0U, sums.y, step)};
    __syncthreads();
    if (threadIdx.x % 32 == 0) shared_.warp_sums[threadIdx.x / 32] = sums;
    __syncthreads();
    sums = {};
    for (const double2 each : shared_.warp_sums) sums = {sums.x + each.x, sums.y + each.y};
    return sums;
  }

  Storage& shared_;
  const gemm::GemmParams& params_;
  const PanelProduct& product_;
  unsigned top_;  ///< Among the panel's lines.
  unsigned left_;
};

}  // namespace ptxrt::ops::int8

/// A block for each tile of each listed block.
extern "C" __global__ void __launch_bounds__(ptxrt::ops::int8::reconstruct_threads, 2)
    matmul_reconstruct(const double* a, const double* b, double* c,
                       const __grid_constant__ ptxrt::ops::gemm::GemmParams params,
                       const __grid_constant__ ptxrt::ops::int8::PanelProduct product,
                       const __grid_constant__ ptxrt::ops::int8::ModuliTable table,
                       const __grid_constant__ ptxrt::ops::int8::BlockList list) {
  using namespace ptxrt::ops;
  using namespace ptxrt::ops::int8;
  __shared__ Reconstruction::Storage shared;
  const int level = product.level();
  const auto block = list.blocks[blockIdx.x / 4];
  const uint2 tile{2U * block.row + blockIdx.x / 2 % 2, 2U * block.column + blockIdx.x % 2};
  if (level == levels || tile.x * tile_lines >= product.a.count ||
      tile.y * tile_lines >= product.b.count)
    return;

  const Reconstruction work(shared, params, product, level, tile);
  const gemm::Epilogue<double> epilogue(params.batch.c.of(c, 0), params, list.part);
  const unsigned char* residues =
      product.residues + product.residues_offset(blockIdx.x / 4, blockIdx.x % 4, 0);
  const unsigned failures = level == 0 ? work.rebuild<0>(residues, table, epilogue)
                                       : work.rebuild<1>(residues, table, epilogue);
  if (failures == 0) return;
  if (product.probed_level != levels) {
    if (threadIdx.x == 0) atomicAdd(&product.control->probe_failures[level], failures);
  } else if (failures > Reconstruction::max_single_failures) {
    work.list_as_failed();
  } else {
    work.recompute_singly(params.batch.a.of(a, 0), params.batch.b.of(b, 0), epilogue);
  }
}

// The kernel that converts A and B into scaled tiles in the workspace.
#pragma once

#include "common/dependent_launch.cuh"
#include "convert.cuh"

namespace ptxrt::ops::split {

/// A block converts one tile. Those of A come first.
extern "C" __global__ void __launch_bounds__(converter_threads, 4)
    matmul_pack(const float* a, const float* b, const __grid_constant__ gemm::GemmParams params,
                const __grid_constant__ PackedOperand packed_a,
                const __grid_constant__ PackedOperand packed_b) {
  __shared__ ScaledTile tile;
  __shared__ WarpRanges exchange;
  let_next_kernel_start();
  if (threadIdx.x == 0) tile.padding = 0;

  const unsigned chunks = chunks_of(params.k);
  const unsigned a_blocks = packed_a.panels() * chunks;
  const bool in_a = blockIdx.x < a_blocks;
  const PackedOperand packed = in_a ? packed_a : packed_b;
  const gemm::Strides strides = in_a ? params.a : params.b;
  const unsigned index = in_a ? blockIdx.x : blockIdx.x - a_blocks;
  const unsigned product = index / (packed.row_tiles * chunks);
  const unsigned within = index % (packed.row_tiles * chunks);

  // Neighbouring blocks read neighbouring memory.
  const unsigned chunk = strides.k == 1 ? within % chunks : within / packed.row_tiles;
  const unsigned row_tile = strides.k == 1 ? within / chunks : within % packed.row_tiles;
  const float* matrix = in_a ? params.batch.a.of(a, product) : params.batch.b.of(b, product);
  TileSource source(matrix, strides, in_a ? params.m : params.n, row_tile, {0, params.k});
  source.advance(chunk);
  constexpr NamedBarrier<converter_threads> block_barrier{0};
  with_converter(source, [&](const auto& converter) {
    converter.convert(
        plain_binades_of(params.k), exchange, [] { __syncthreads(); }, tile, block_barrier);
  });
  __syncthreads();

  auto* to = reinterpret_cast<uint4*>(packed.first_tile(product, row_tile, params.k) +
                                      Size{chunk} * workspace_tile_bytes);
#pragma unroll
  for (unsigned i = 0; i < sizeof tile / sizeof(uint4); i += converter_threads) {
    if (i + threadIdx.x < sizeof tile / sizeof(uint4))
      to[i + threadIdx.x] = reinterpret_cast<const uint4*>(&tile)[i + threadIdx.x];
  }
}

}  // namespace ptxrt::ops::split

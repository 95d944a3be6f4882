// The kernel that converts A and B into scaled tiles in the workspace.
#pragma once

#include "common/dependent_launch.cuh"
#include "float_tile.cuh"
#include "strip_converter.cuh"

namespace ptxrt::ops::split {

/// A block converts one tile, in place in shared memory. Those of A come first. A TileConverter
/// would make this kernel so long that an H100 took microseconds to fetch it after each launch.
extern "C" __global__ void __launch_bounds__(StripConverter::threads, 4)
    matmul_pack(const float* a, const float* b, const __grid_constant__ gemm::GemmParams params,
                const __grid_constant__ PackedOperand packed_a,
                const __grid_constant__ PackedOperand packed_b) {
  __shared__ __align__(128) unsigned char floats[float_tile_bytes];
  __shared__ WarpRanges exchange[2];
  let_next_kernel_start();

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
  if (threadIdx.x < 128) copy_float_tile(hopper::shared_address(floats), source, threadIdx.x);
  ampere::cp_async_commit();
  const StripReader reader(matrix, strides, {StripConverter::row(0), StripConverter::row(1)});
  ampere::cp_async_wait<0>();
  __syncthreads();

  StripConverter converter(reader.read(floats), {0});
  converter.survey(exchange, false);
  static_assert(sizeof(ScaledTile) <= float_tile_bytes);
  auto& tile = reinterpret_cast<ScaledTile&>(floats);
  converter.write(tile, plain_binades_of(params.k));
  if (threadIdx.x == 0) tile.padding = 0;
  __syncthreads();

  auto* to = reinterpret_cast<uint4*>(packed.first_tile(product, row_tile, params.k) +
                                      Size{chunk} * workspace_tile_bytes);
#pragma unroll
  for (unsigned i = 0; i < sizeof tile / sizeof(uint4); i += StripConverter::threads) {
    if (i + threadIdx.x < sizeof tile / sizeof(uint4))
      to[i + threadIdx.x] = reinterpret_cast<const uint4*>(&tile)[i + threadIdx.x];
  }
}

}  // namespace ptxrt::ops::split

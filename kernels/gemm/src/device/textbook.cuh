// The element of C that a thread of naive.cu or tiled.cu computes.
#pragma once

#include "gemm/epilogue.cuh"

struct Element {
  size_t product, row, column;

  /// Tiles are numbered along x alone, because y stops at 65535 blocks.
  __device__ explicit Element(const ptxrt::ops::gemm::GemmParams& p) {
    const size_t tiles_down = (p.m + TILE - 1) / TILE;
    const size_t tiles_across = (p.n + TILE - 1) / TILE;
    product = blockIdx.x / tiles_across / tiles_down;
    row = blockIdx.x / tiles_across % tiles_down * TILE + threadIdx.y;
    column = blockIdx.x % tiles_across * TILE + threadIdx.x;
  }
};

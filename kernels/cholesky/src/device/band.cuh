// Copies, swaps, scales or fills a band of diagonals, such as a triangle, in a batch of matrices.
// A block takes blockDim.y rows of blockDim.z matrices. Its columns start where the band does.
#pragma once

#include "lapack_params.hpp"

namespace ptxrt::ops::potrf {

template <class To, class From>
__device__ inline void act_on_band(To* to, From* from, const BandParams& params) {
  const Band& band = params.band;
  const unsigned block_row = blockIdx.x / params.blocks_across;
  const Size matrix = Size{block_row / params.blocks_down} * blockDim.z + threadIdx.z;
  const long long top = Size{block_row % params.blocks_down} * blockDim.y;
  const long long row = top + threadIdx.y;
  if (matrix >= band.count || row >= band.rows) return;
  const long long width = blockDim.x * band_thread_elements;
  const long long left = (max(top + band.first_diagonal, 0LL) & -width) +
                         blockIdx.x % params.blocks_across * width + threadIdx.x;
  const long long first = row + band.first_diagonal;
  const long long last = min(row + band.last_diagonal, static_cast<long long>(band.columns) - 1);
  if (left > last) return;

  to = params.to.of(to, matrix) + row * params.to.strides.row;
  from = params.from.of(from, matrix) + row * params.from.strides.row;
  const auto for_each = [&](auto visit) {
#pragma unroll
    for (unsigned e = 0; e < band_thread_elements; ++e) {
      const long long column = left + e * blockDim.x;
      if (column >= first && column <= last)
        visit(e, to[column * params.to.strides.column], from[column * params.from.strides.column]);
    }
  };
  // All loads come before the first store, so that they overlap.
  To values[band_thread_elements], replaced[band_thread_elements];
  for_each([&](unsigned e, const To& target, const From& source) {
    values[e] = params.action == BandAction::fill ? To(params.value) : To(source);
    if (params.action == BandAction::swap) replaced[e] = target;
  });
  for_each([&](unsigned e, To& target, From& source) {
    target = params.action == BandAction::scale ? values[e] * To(params.value) : values[e];
    if (params.action == BandAction::swap) source = replaced[e];
  });
}

}  // namespace ptxrt::ops::potrf

// C = alpha A B + beta C by the warp-wide tensor-core instructions of sm_80 and later, tiled as in
// fma.cu. In double they are as exact as fused multiply-adds. In float each value is split in
// registers into two TF32 numbers, and
//
//     a b  ~  a.low b.high + a.high b.low + a.high b.high
//
// With u = 2^-24, the split changes each factor by at most 2u, the dropped term is at most 4u of
// the product, and truncation costs at most 8u for each 16 values of k. TF32 has the range of
// float, so nothing is scaled. A block that meets Inf, NaN or a value under 2^-102 starts again on
// the FMA units.

#include "tile.cuh"

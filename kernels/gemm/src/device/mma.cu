// C = alpha A B + beta C by mma.sync (from sm_80), tiled as in fma.cu. FP64 MMAs are as accurate as
// fused multiply-adds. FP32 uses 3xTF32: each value is split in registers into a high and a low
// TF32 number, and
//
//     a b  ~  a.low b.high + a.high b.low + a.high b.high
//
// With u = 2^-24, the split changes each factor by at most 2u, the dropped term is at most 4u of
// the product, and truncation costs at most 8u for each 16 values of k. TF32 has the range of
// float, so nothing is scaled. A block that meets Inf, NaN or a value under 2^-102 recomputes its
// tile with fused multiply-adds.

#include "multistage_kernel.cuh"

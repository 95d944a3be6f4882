// Products of every kind, as m, n, k. Each is measured in both types.
#pragma once

#include <array>

#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::bench {

// clang-format off
constexpr auto mixed_shapes = std::to_array<MatmulShape>({
    // tiny
    {1, 1, 1}, {8, 8, 8}, {32, 32, 32}, {64, 64, 64}, {128, 192, 64}, {100, 100, 100},
    // of middle size
    {256, 256, 256}, {384, 384, 384}, {512, 512, 512}, {768, 768, 768}, {1536, 1536, 1536},
    {3072, 768, 768},
    // tall
    {65536, 64, 64}, {100000, 16, 128}, {32768, 256, 512}, {8192, 32, 4096},
    // flat
    {64, 65536, 64}, {32, 4096, 4096}, {8, 100000, 256}, {128, 16384, 1024},
    // short K
    {4096, 4096, 1}, {4096, 4096, 16}, {4096, 4096, 64}, {4096, 4096, 256},
    // long K
    {128, 128, 16384}, {64, 64, 262144}, {512, 512, 32768}, {16, 16, 1000000},
    // prime
    {127, 131, 137}, {509, 503, 499}, {1009, 1013, 1019}, {2003, 257, 3001},
    // with a vector, or a few
    {4096, 1, 4096}, {1, 4096, 4096}, {262144, 1, 64}, {64, 1, 262144}, {1, 1, 4194304},
    {8192, 4, 8192},
});
// clang-format on

}  // namespace ptxrt::bench

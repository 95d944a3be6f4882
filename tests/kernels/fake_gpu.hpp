// A driver that has a real GPU's limits and runs nothing. It refuses each image and each launch
// that the GPU would refuse, so plans can be checked for cards that no test machine has.
#pragma once

#include <array>
#include <string_view>

#include "ptxrt/context.hpp"

namespace ptxrt::test {

/// From the table of compute capabilities in NVIDIA's CUDA C++ Programming Guide.
struct Card {
  std::string_view name;
  int arch;
  int sm_count;
  int shared_bytes_per_block;  ///< With opting in.
  int shared_bytes_per_sm;
};

constexpr auto cards = std::to_array<Card>({
    {"V100", 70, 80, 98304, 98304},
    {"T4", 75, 40, 65536, 65536},
    {"A100", 80, 108, 166912, 167936},
    {"RTX3090", 86, 82, 101376, 102400},
    {"Orin", 87, 16, 166912, 167936},
    {"L4", 89, 58, 101376, 102400},
    {"H100", 90, 132, 232448, 233472},
    {"H100Slice", 90, 16, 232448, 233472},
    {"B200", 100, 148, 232448, 233472},
    {"B300", 103, 160, 232448, 233472},
    {"Thor", 110, 20, 232448, 233472},
    {"RTX5090", 120, 170, 101376, 102400},
});

/// A context on `card`, under a driver for this CUDA version. Its memory is only addresses. Only
/// the newest such context may be used.
Context fake_gpu(const Card& card, Version driver = {99, 0});

/// fake_gpu() of the H100 in `cards`.
Context fake_h100(Version driver = {99, 0});

/// How many launches all fake GPUs have accepted.
std::size_t fake_launches();

}  // namespace ptxrt::test

// The tensor maps of tma_tiles.cuh.
#pragma once

#include "device/tma_layout.hpp"
#include "plan.hpp"
#include "ptxrt/tensor_map.hpp"

namespace ptxrt::ops::gemm {

/// A map for each of a call's operands that TMA can load.
struct TileMaps {
  TileMaps(const Operands& operands, const TileShape& shape);

  TensorMap a{};
  TensorMap b{};
  MappedOperands mapped{};
};

}  // namespace ptxrt::ops::gemm

// How a producer thread passes the workspace's scaled tiles to the consumers.
#pragma once

#include "common/tma.cuh"
#include "layout.hpp"

namespace ptxrt::ops::split {

/// Fills the pipeline's next stage by TMA. Consumers that have quit do not want the tile, and get
/// the stage as it is.
template <class Stages>
__device__ inline void load_tile(Stages& pipeline, const unsigned char* tile, bool is_wanted) {
  const unsigned stage = pipeline.producer_acquire();
  if (!is_wanted) return hopper::mbarrier_arrive(pipeline.full_barrier(stage));
  hopper::tma_load_bulk(pipeline.address(stage), tile, sizeof(ScaledTile),
                        pipeline.full_barrier(stage));
}

}  // namespace ptxrt::ops::split

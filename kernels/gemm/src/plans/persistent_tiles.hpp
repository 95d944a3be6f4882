// The schedule and the launch of a persistent, warp-specialised kernel that has a TileShape.
#pragma once

#include "last_wave.hpp"
#include "tile_model.hpp"

namespace ptxrt::ops::gemm {

inline TileGrid grid_of(const TileShape& shape, Part part) {
  return {.rows = Size(shape.rows),
          .columns = Size(shape.columns),
          .step_k = Size(shape.tile_k),
          .group_rows = Size(shape.group_rows()),
          .part = part,
          .blocks_per_sm = Size(shape.blocks_per_sm)};
}

/// The few tiles of one product in a batch share its operands in L2 only while their blocks keep in
/// step. Blocks drift apart as they run, so there a fresh wave takes over after a few jobs.
inline Size max_block_jobs(const TileSchedule& schedule, Size batch) {
  constexpr Size jobs_in_step = 8;
  const bool shares_operands = batch > 1 && schedule.order.product_tiles.value() > 1;
  return shares_operands ? jobs_in_step : schedule.jobs();
}

struct PersistentTiles {
  PersistentTiles(const GemmDesc& desc, const DeviceModel& device, const TileModel& model,
                  Size shared_bytes)
      : last_wave(desc, device, grid_of(model.shape(), desc.part), SIZE_MAX,
                  [&](Size tiles, Size slices) { return model.persistent_time_us(tiles, slices); }),
        config{.grid = persistent_grid(last_wave.schedule().jobs(),
                                       device.sm_count * model.shape().blocks_per_sm,
                                       max_block_jobs(last_wave.schedule(), desc.batch)),
               .block = model.shape().threads() + producer_threads,
               .shared_bytes = shared_bytes} {}

  LastWave last_wave;
  LaunchConfig config;
};

}  // namespace ptxrt::ops::gemm

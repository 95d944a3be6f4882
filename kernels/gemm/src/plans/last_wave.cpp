#include "last_wave.hpp"

#include <bit>

#include "split_k.hpp"

namespace ptxrt::ops::gemm {

TileSchedule TileGrid::unsliced(const Extent& extent, Size batch) const {
  Size down = ceil_div(extent.m, rows);
  Size across = ceil_div(extent.n, columns);
  Fold fold;
  if (part != Part::whole) {
    const Size side = std::max(rows, columns);
    const Size blocks = ceil_div(extent.m, side);
    fold = {.part = part,
            .row_shift = static_cast<unsigned>(std::countr_zero(side / rows)),
            .column_shift = static_cast<unsigned>(std::countr_zero(side / columns)),
            .blocks = static_cast<unsigned>(blocks),
            .rows = static_cast<unsigned>(down),
            .columns = static_cast<unsigned>(across)};
    down = ceil_div(blocks, 2) * side / rows;
    across = (blocks | 1U) * side / columns;
  }
  return {.order = {down, across, group_rows},
          .whole_tiles = tile_count(batch * down * across),
          .fold = fold};
}

LastWave::LastWave(const GemmDesc& desc, const DeviceModel& device, const TileGrid& grid,
                   Size max_slices, const std::function<double(Size, Size)>& time_us)
    : schedule_(grid.unsliced(desc.extent(), desc.batch)),
      tile_bytes_(grid.rows * grid.columns * size_of(desc.type)) {
  const Size tiles = schedule_.whole_tiles;
  const Size steps = ceil_div(desc.k, grid.step_k);
  // The sliced tiles are those left over by whole waves, or by waves of fewer blocks on each SM.
  for (Size blocks = grid.blocks_per_sm; blocks != 0; --blocks) {
    const Size last_tiles = (tiles - 1) % (device.sm_count * blocks) + 1;
    const SplitK split_k(
        desc, device, last_tiles * grid.rows * grid.columns, std::min(max_slices, steps),
        [&](Size slices) {
          return device.timings.launch_us +
                 (slices == 1 ? time_us(tiles, 1)
                              : time_us(tiles - last_tiles, 1) + time_us(last_tiles, slices));
        });
    if (split_k.estimate_us() >= estimate_us_) continue;
    estimate_us_ = split_k.estimate_us();
    workspace_ = split_k.workspace();
    if (split_k.slices() == 1) continue;
    schedule_.whole_tiles = static_cast<unsigned>(tiles - last_tiles);
    schedule_.slices = static_cast<unsigned>(split_k.slices());
    schedule_.sliced_tiles = Divisor(static_cast<unsigned>(last_tiles));
    schedule_.slice_k = split_k.slice_k(grid.step_k);
  }
}

void LastWave::reduce(const Function& kernel, const Operands& operands, bool programmatic) const {
  if (schedule_.slices == 0) return;
  // Where the tiles are too few to fill the device, several rows of threads share their slices.
  constexpr Size threads = 256;
  constexpr Size threads_to_fill_device = 1U << 17U;
  const Size vectors = schedule_.sliced_tiles.value() * tile_bytes_ / vector_bytes;
  const Size rows = std::bit_floor(std::clamp<Size>(
      std::min<Size>(schedule_.slices / 4, threads_to_fill_device / vectors), 1, 16));
  kernel.launch({.grid = vectors * rows / threads,
                 .block = {threads / rows, rows},
                 .stream = operands.stream,
                 .programmatic = programmatic},
                operands.workspace, operands.c, operands.params, schedule_);
}

}  // namespace ptxrt::ops::gemm

// What the plans of the FP16-split kernels share.
#pragma once

#include "device/split/layout.hpp"
#include "last_wave.hpp"

namespace ptxrt::ops::gemm {

/// The time of a kernel that runs one job at a time on each SM.
struct SplitJobModel {
  double chunk_us;     ///< One chunk of a job.
  double epilogue_us;  ///< The end of a job.
  double memory_us;    ///< The kernel's traffic, for all tiles together.

  /// Schedules a product's tiles, with at most `max_slices` split-K slices.
  [[nodiscard]] LastWave schedule(const GemmDesc& desc, const DeviceModel& device,
                                  const TileGrid& grid, Size max_slices) const {
    const Size chunks = split::chunks_of(desc.k);
    const double all_tiles = grid.unsliced(desc.extent(), desc.batch).whole_tiles;
    return {desc, device, grid, max_slices, [&](Size tiles, Size slices) {
              const double job_us = to_double(ceil_div(chunks, slices)) * chunk_us + epilogue_us;
              return overlapped_us({to_double(ceil_div(tiles * slices, device.sm_count)) * job_us,
                                    to_double(tiles) / all_tiles * memory_us});
            }};
  }
};

inline bool is_whole_vectors(Size floats) { return floats * sizeof(float) % vector_bytes == 0; }

/// What a chunk loses to bank conflicts, where a float tile's lines have this length and so are
/// shifted against each other.
inline double shifted_lines_us(Size row_length, const DeviceModel& device) {
  return is_whole_vectors(row_length) ? 0 : device.timings.fp16_shifted_lines_us;
}

/// The launch of a persistent Hopper kernel, in waves of `blocks` blocks.
inline LaunchConfig persistent_split_config(const TileSchedule& schedule, Size blocks,
                                            Size producers) {
  return {.grid = persistent_grid(schedule.jobs(), blocks, split::max_block_jobs),
          .block = split::consumer_threads + producers,
          .shared_bytes = sizeof(split::HopperSharedStorage)};
}

}  // namespace ptxrt::ops::gemm

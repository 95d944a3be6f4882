// The TileSchedule of a kernel that applies split-K only to the tiles of its last wave.
#pragma once

#include "gemm/tile_schedule.hpp"
#include "plan.hpp"

namespace ptxrt::ops::gemm {

struct TileGrid {
  Size rows;  ///< The size of a tile.
  Size columns;
  Size step_k;  ///< Slices start at multiples of this.
  Size group_rows;
  Part part = Part::whole;
  Size blocks_per_sm = 1;  ///< A wave has this many tiles for each SM.

  /// The schedule without split-K.
  [[nodiscard]] TileSchedule unsliced(const Extent& extent, Size batch) const;
};

class LastWave {
 public:
  /// Chooses the number of slices, up to `max_slices`. `time_us(tiles, slices)` is the time of some
  /// of the tiles, each in that many slices.
  LastWave(const GemmDesc& desc, const DeviceModel& device, const TileGrid& grid, Size max_slices,
           const std::function<double(Size, Size)>& time_us);

  [[nodiscard]] const TileSchedule& schedule() const { return schedule_; }

  /// The time of all tiles, with the launch and the reduction.
  [[nodiscard]] double estimate_us() const { return estimate_us_; }
  [[nodiscard]] WorkspaceNeed workspace() const { return workspace_; }

  /// Queues the kernel of last_wave_reduce.cuh, unless no tile is sliced. The partials are at the
  /// start of the workspace.
  void reduce(const Function& kernel, const Operands& operands, bool programmatic) const;

 private:
  TileSchedule schedule_;
  Size tile_bytes_;
  double estimate_us_ = INFINITY;
  WorkspaceNeed workspace_;
};

/// The grid of a persistent kernel: `blocks` blocks, or a multiple of that if one would have more
/// than `max_block_jobs` jobs.
inline Size persistent_grid(Size jobs, Size blocks, Size max_block_jobs) {
  return std::min(jobs, ceil_div(jobs, blocks * max_block_jobs) * blocks);
}

/// A persistent kernel that takes the operands and a LastWave's schedule, with its reduction.
class PersistentKernel {
 public:
  PersistentKernel(const Module& module, LaunchConfig config, const LastWave& last_wave)
      : kernel_(module.function("matmul")),
        reduction_(module.function("matmul_sum")),
        config_(std::move(config)),
        last_wave_(last_wave) {}

  /// `more` are the kernel's arguments after the schedule.
  template <class... More>
  void operator()(const Operands& o, const More&... more) const {
    kernel_.launch(o.on_stream(config_), o.a, o.b, o.c, o.workspace, o.params,
                   last_wave_.schedule(), more...);
    last_wave_.reduce(reduction_, o, true);
  }

 private:
  Function kernel_;
  Function reduction_;
  LaunchConfig config_;
  LastWave last_wave_;
};

}  // namespace ptxrt::ops::gemm

// All that a plan function knows of a device.
#pragma once

#include <string_view>
#include <vector>

#include "common/data_type.hpp"
#include "common/size.hpp"
#include "ptxrt/device.hpp"

namespace ptxrt::ops {

/// The time of one K-tile in the mainloop of a GEMM variant that has a TileShape.
struct TileTiming {
  std::string_view kernel;
  DataType type;
  int rows;
  int columns;
  double throughput_ns;  ///< The SM's time for each K-tile, when it has enough blocks.
  double latency_ns;     ///< A block's own time for each K-tile, however idle the SM is.

  bool operator==(const TileTiming&) const = default;
};

/// The coefficients of the GEMM plans' time estimates, which ptxrt-fit-model fits to a GPU. A
/// `traffic` multiplies the time to move the data once; a `factor` multiplies the time it names.
struct Timings {
  double launch_us;  ///< Launching a kernel that does nothing.
  double memory_bytes_per_us;

  double split_k_reduce_us;  ///< The launch of the split-K reduction.
  double split_k_slice_us;   ///< Each slice that the reduction adds.
  double split_k_traffic;    ///< Writing and reading the partials.

  double tile_prologue_us;              ///< Filling a block's pipeline.
  double tile_epilogue_us_per_byte;     ///< The SM's time to store a tile of C.
  double tile_epilogue_latency_factor;  ///< The epilogue's latency over its SM time.
  double tile_ragged_factor;            ///< A K-tile's latency without full vector loads.
  double tile_default_flops_per_ns;     ///< An SM's rate for a variant that `tiles` does not list.

  double thin_wave_us;  ///< Starting a wave of blocks.
  double thin_step_us;  ///< One step of a block along K.
  double thin_traffic;
  double thin_extra_vector_traffic;  ///< Each vector of the short operand after the first.

  double fp16_narrow_start_us;  ///< Starting the mainloop with tiles of 128 columns.
  double fp16_wide_start_us;    ///< Starting the mainloop with tiles of 256 columns.
  double fp16_narrow_chunk_us;  ///< One chunk of one subtile, with tiles of 128 columns.
  double fp16_wide_chunk_us;    ///< One chunk of one subtile, with tiles of 256 columns.
  double fp16_epilogue_us;      ///< The epilogue of one subtile.
  double fp16_one_pass_traffic;
  double fp16_two_pass_start_us;
  double fp16_two_pass_traffic;

  double resident_start_us;
  double resident_pack_chunk_us;   ///< Packing one chunk of the resident operand.
  double resident_epilogue_us;     ///< The epilogue of a pair of strips.
  double resident_strip_chunk_us;  ///< One chunk of a pair of strips.
  double resident_tma_factor;      ///< The time of a strip pair that TMA loads.
  double resident_reread_traffic;  ///< Streaming the shorter operand instead of the longer.

  std::vector<TileTiming> tiles;
};

/// Where one Cholesky schedule overtakes another on an H100.
struct CholeskyCrossovers {
  /// The panel height to use until a tuning finds a better one. It is within 5% of the best.
  Size default_panel_rows = 1024;

  /// Up to this order the chain of pivots outlasts the tile updates, so a SYRK gains nothing.
  Size max_single_panel_order = 5120;

  /// Up to these orders a second block on an SM costs the chain of pivots more than it helps the
  /// tile updates.
  Size max_split_order_at_one_block_per_sm = 5120;
  Size max_mma_order_at_one_block_per_sm = 4500;
};

struct DeviceModel {
  Size sm_count;
  Size shared_bytes_per_sm;
  Size shared_bytes_per_block;  ///< After opting in.
  bool has_tensor_cores;
  bool has_wgmma;
  bool has_programmatic_launch;

  /// Multiplies the estimates of 3xTF32 kernels when they compete with FMA kernels. On many GPUs
  /// other than Hopper 3xTF32 is the slower, so there it takes a tuning to choose it.
  double tf32_penalty;

  /// An H100's timings, on every device. On other devices they are a guess.
  Timings timings;
  CholeskyCrossovers cholesky{};

  static DeviceModel of(const Device& device);

  /// The time to move bytes to or from device memory.
  [[nodiscard]] double memory_us(double bytes) const { return bytes / timings.memory_bytes_per_us; }
};

}  // namespace ptxrt::ops

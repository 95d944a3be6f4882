// All that a plan function knows of a device.
#pragma once

#include <array>
#include <optional>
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

  /// Scales the time of loads by element, for the variant's threads and its share of L1.
  double load_factor = 1;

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
  double tile_padding_factor;           ///< Loading or storing an element beyond the matrix's edge.

  // Loading an operand element by element.
  double tile_unaligned_load_ns_per_byte;   ///< Where its rows are unaligned.
  double tile_copied_load_ns_per_byte;      ///< The same, in the TMA kernel.
  double tile_transposed_load_ns_per_byte;  ///< Where it is transposed.

  double tile_scalar_store_factor;        ///< The epilogue's time for unaligned rows of C.
  double tile_row_store_factor;           ///< The same, where a kernel stores whole rows.
  double tile_split_sector_store_factor;  ///< For rows that are aligned to vectors but not sectors.
  double tile_shared_sector_traffic;      ///< A sector of C that two persistent blocks write.
  double tile_reread_traffic;             ///< The extra for an operand that several tiles read.
  double tile_tma_box_ns;                 ///< Starting the copy of one of TMA's boxes.
  double tile_default_flops_per_ns;  ///< An SM's rate for a variant that `tiles` does not list.

  double thin_wave_us;  ///< Starting a wave of blocks.
  double thin_step_us;  ///< One step of a block along K.
  double thin_traffic;
  double thin_extra_vector_traffic;  ///< Each vector of the short operand after the first.

  double fp16_narrow_start_us;    ///< Starting to pack and to multiply, with tiles of 128 columns.
  double fp16_wide_start_us;      ///< The same, with tiles of 256 columns.
  double fp16_portable_start_us;  ///< The same, on mma.sync.
  double fp16_fused_start_us;
  double fp16_overlapped_start_us;
  double fp16_resident_start_us;
  double fp16_streamed_start_us;
  double fp16_narrow_chunk_us;  ///< One chunk of one subtile.
  double fp16_wide_chunk_us;
  double fp16_portable_chunk_us;
  double fp16_fused_chunk_us;
  double fp16_overlapped_chunk_us;
  double fp16_overlapped_tile_us;   ///< Packing one tile beside the consumers.
  double fp16_overlapped_stall_us;  ///< What the consumers lose by that.
  double fp16_scalar_loads_us;      ///< The extra time to convert a tile that has no vectors.
  double fp16_shifted_lines_us;     ///< The extra time to read an unaligned tile of floats.
  double fp16_resident_chunk_us;
  double fp16_resident_copied_chunk_us;  ///< Where TMA cannot load the streamed operand.
  double fp16_resident_convert_us;       ///< Converting one chunk of the resident operand.
  double fp16_streamed_chunk_us;
  double fp16_epilogue_us;  ///< The end of one subtile.
  double fp16_portable_epilogue_us;
  double fp16_fused_epilogue_us;
  double fp16_resident_epilogue_us;
  double fp16_streamed_epilogue_us;
  double fp16_transposed_epilogue_us;  ///< Where `streamed` streams B.
  double fp16_pack_traffic;
  double fp16_mainloop_traffic;  ///< Reading the scaled tiles.
  double fp16_fused_traffic;
  double fp16_overlapped_traffic;
  double fp16_streamed_traffic;

  std::vector<TileTiming> tiles;
};

/// The coefficients of the time of FP64 from INT8 products, as a profile on Hopper shows them.
struct Int8Timings {
  double start_us = 40;
  double panel_us = 15;    ///< The three launches for a panel of C.
  double chunk_us = 0.68;  ///< An SM's time for 128 x 256 x 128.
  double portable_chunk_us = 1.4;
  double epilogue_us = 1.5;
  double traffic = 1.15;  ///< That of the other passes, as in Timings.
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

  /// Up to these orders Lapack factors one matrix, or a batch, in its queue of tiles.
  Size max_order_of_one_in_tiles = 128;
  Size max_f32_batch_order_in_tiles = 3072;
  Size max_f64_batch_order_in_tiles = 6144;

  /// Beyond this order, Lapack halves an FP64 matrix so that INT8 products do most of the work.
  Size max_f64_blocked_order = 12288;

  /// TRSM gains nothing from GEMM up to this order, or up to this many elements of B for each SM.
  Size max_substituted_order = 512;
  Size max_f32_substituted_elements = 8192;
  Size max_f64_substituted_elements = 32768;

  /// A substitution is quicker in narrow slabs while those have up to this many rows of tiles for
  /// each SM.
  Size max_f32_narrow_rows = 18;
  Size max_f64_narrow_rows = 8;
};

/// The kinds of arithmetic unit in an SM.
enum class Unit { fma_f32, fma_f64, mma_f16, mma_tf32, mma_f64 };

/// The published rates of a kind of GPU.
struct CardRates {
  double clock_ghz;
  double memory_gb_per_s_per_sm;
  std::array<double, 5> multiply_adds_per_clock;  ///< In one SM, for each Unit.
};

struct DeviceModel {
  Size sm_count;
  Size shared_bytes_per_sm;
  Size shared_bytes_per_block;  ///< After opting in.
  bool has_tensor_cores;
  bool has_wgmma;
  bool has_programmatic_launch;

  /// Those of any GPU but Hopper, whose `timings` were measured.
  std::optional<CardRates> rates;

  /// An H100's timings, with the device's memory bandwidth. step_us() adapts the rest.
  Timings timings;
  Int8Timings int8{};
  CholeskyCrossovers cholesky{};

  static DeviceModel of(const Device& device);

  /// The time of a mainloop step that takes `h100_us` on an H100. Another GPU needs as many clock
  /// cycles for it, or more if its `unit` is too slow for the step's `multiply_adds`.
  [[nodiscard]] double step_us(double h100_us, Unit unit, double multiply_adds) const;

  /// The time to move bytes to or from device memory.
  [[nodiscard]] double memory_us(double bytes) const { return bytes / timings.memory_bytes_per_us; }
};

}  // namespace ptxrt::ops

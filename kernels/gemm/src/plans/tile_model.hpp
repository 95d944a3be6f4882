// The time model of the kernels that are built on block_tile.cuh.
#pragma once

#include "device/tma_layout.hpp"
#include "manifest.hpp"
#include "support/format.hpp"

namespace ptxrt::ops::gemm {

/// One variant's tiling of one product. It refers to its arguments.
class TileModel {
 public:
  /// A kernel that `uses_tma` keeps each operand in shared memory as it is in global memory, so a
  /// transpose costs nothing, and TMA takes ragged tiles at full speed.
  TileModel(const GemmDesc& desc, const DeviceModel& device, const Variant& variant,
            bool uses_tma = false)
      : desc_(desc),
        uses_tma_(uses_tma),
        transposes_a_(desc.transpose_a && !uses_tma),
        transposes_b_(desc.transpose_b && !uses_tma),
        device_(device),
        shape_(find_tile(kernel_of(variant).tiles, desc.type, static_cast<int>(variant["ROWS"]),
                         static_cast<int>(variant["COLUMNS"]))),
        timing_(timing_of(kernel_of(variant).name)) {
    for (double* ns : {&timing_.throughput_ns, &timing_.latency_ns})
      *ns = 1000 * device.step_us(*ns / 1000, unit(), multiply_adds());
  }

  [[nodiscard]] const TileShape& shape() const { return shape_; }
  [[nodiscard]] const TileTiming& timing() const { return timing_; }
  [[nodiscard]] std::string name() const {
    return support::format("{}x{}", shape_.rows, shape_.columns);
  }
  [[nodiscard]] Size tiles() const {
    return desc_.batch * ceil_div(desc_.m, shape_.rows) * ceil_div(desc_.n, shape_.columns);
  }
  [[nodiscard]] Size k_tiles() const { return ceil_div(desc_.k, shape_.tile_k); }

  /// The time of `count` tiles, each in `slices` split-K slices, with a block for each slice.
  [[nodiscard]] double time_us(Size count, Size slices) const {
    return busiest_sm_us(count, slices, ceil_div(count * slices, device_.sm_count), memory_us());
  }

  /// Like time_us(), for persistent blocks that take the slices in turn. The lowest-numbered blocks
  /// run the last wave, and in a full grid some of them share an SM, so a partial wave takes as
  /// long as a whole one. In a grid no larger than the SM count, each block has its own SM.
  [[nodiscard]] double persistent_time_us(Size count, Size slices) const {
    const Size jobs = count * slices;
    const Size together = jobs <= device_.sm_count ? 1 : shape_.blocks_per_sm;
    return busiest_sm_us(count, slices, ceil_div(jobs, device_.sm_count * together) * together,
                         memory_us() + shared_sectors_us());
  }

 private:
  static constexpr Size sector_bytes = 32;

  /// The time is bound by the SM's throughput, by a block's latency, or by memory. `all_memory_us`
  /// is for all tiles together.
  [[nodiscard]] double busiest_sm_us(Size count, Size slices, Size blocks_on_sm,
                                     double all_memory_us) const {
    const Timings& timings = device_.timings;
    const double steps = to_double(ceil_div(k_tiles(), slices));
    const double epilogue_us =
        timings.tile_epilogue_us_per_byte * shape_.rows * shape_.columns * size_of(shape_.type) *
        (slices == 1 ? store_factor() : 1) *
        padded_cost(fill(desc_.m, shape_.rows) * fill(desc_.n, shape_.columns));
    const double throughput_us = to_double(blocks_on_sm) * (steps * step_ns() / 1000 + epilogue_us);
    const bool follows_whole_tiles = slices > 1 && count < tiles();  // The pipeline is running.
    const double block_us =
        steps * timing_.latency_ns / 1000 * (is_ragged() ? timings.tile_ragged_factor : 1) +
        timings.tile_epilogue_latency_factor * epilogue_us +
        (follows_whole_tiles ? 0 : timings.tile_prologue_us);
    const double latency_us = to_double(ceil_div(blocks_on_sm, shape_.blocks_per_sm)) * block_us;
    const double share = to_double(count) / to_double(tiles());
    return overlapped_us({throughput_us, latency_us, share * all_memory_us});
  }

  /// The SM's time for one K-tile. Loading an operand element by element can take longer than the
  /// arithmetic, and it takes longer still if the operand is transposed.
  [[nodiscard]] double step_ns() const {
    const Timings& timings = device_.timings;
    const auto load_ns = [&](Size size, int rows, bool is_transposed, Size row_length) {
      const double byte_ns = is_transposed            ? timings.tile_transposed_load_ns_per_byte
                             : is_aligned(row_length) ? 0
                             : uses_tma_              ? timings.tile_copied_load_ns_per_byte
                                                      : timings.tile_unaligned_load_ns_per_byte;
      return timing_.load_factor * byte_ns * rows * shape_.tile_k * size_of(shape_.type) *
             padded_cost(fill(size, rows) * fill(desc_.k, shape_.tile_k));
    };
    return overlapped_us(
        {std::max(timing_.throughput_ns, tma_issue_ns()),
         load_ns(desc_.m, shape_.rows, transposes_a_, desc_.a_row_length()) +
             load_ns(desc_.n, shape_.columns, transposes_b_, desc_.b_row_length())});
  }

  /// The share of its tiles that one dimension of a matrix fills.
  static double fill(Size size, Size tile_side) {
    return to_double(size) / to_double(ceil_div(size, tile_side) * tile_side);
  }

  /// The time to move a tile with this fill, over that of a whole tile.
  [[nodiscard]] double padded_cost(double fill) const {
    return std::lerp(device_.timings.tile_padding_factor, 1.0, fill);
  }

  /// One thread of a block starts its TMA copies: a box for a K-major operand, and one for each
  /// square of any other.
  [[nodiscard]] double tma_issue_ns() const {
    if (!uses_tma_ || !is_aligned(desc_.a_row_length() | desc_.b_row_length())) return 0;
    const int boxes = (desc_.transpose_a ? shape_.rows / square_side : 1) +
                      (desc_.transpose_b ? 1 : shape_.columns / square_side);
    return device_.timings.tile_tma_box_ns * boxes / shape_.blocks_per_sm;
  }

  /// Unaligned values fill only part of each sector, unless the kernel stores whole rows.
  [[nodiscard]] double store_factor() const {
    if (is_aligned(desc_.n, sector_bytes)) return 1;
    if (is_aligned(desc_.n)) return device_.timings.tile_split_sector_store_factor;
    return uses_tma_ || shape_.is_small() ? device_.timings.tile_row_store_factor
                                          : device_.timings.tile_scalar_store_factor;
  }

  [[nodiscard]] double memory_us() const {
    const Size reread = (desc_.n > Size(shape_.columns) ? desc_.m : 0) +
                        (desc_.m > Size(shape_.rows) ? desc_.n : 0);
    const double reread_bytes = to_double(desc_.batch * reread * desc_.k * size_of(desc_.type));
    return operand_memory_us(desc_, device_) +
           device_.memory_us(device_.timings.tile_reread_traffic * reread_bytes);
  }

  /// Where rows of C start within sectors, adjacent tiles share a sector of each row. Persistent
  /// blocks write its parts at different times.
  [[nodiscard]] double shared_sectors_us() const {
    if (is_aligned(desc_.n, sector_bytes) || desc_.n <= Size(shape_.columns)) return 0;
    const double sectors = to_double(desc_.outputs()) / shape_.columns;
    return device_.memory_us(device_.timings.tile_shared_sector_traffic * sectors * sector_bytes);
  }

  [[nodiscard]] bool is_aligned(Size row_length, Size bytes = vector_bytes) const {
    return row_length * size_of(desc_.type) % bytes == 0;
  }

  [[nodiscard]] Unit unit() const {
    if (shape_.type == DataType::f32) return shape_.uses_fma() ? Unit::fma_f32 : Unit::mma_tf32;
    return shape_.uses_fma() ? Unit::fma_f64 : Unit::mma_f64;
  }

  /// The work of one K-tile.
  [[nodiscard]] double multiply_adds() const {
    return (unit() == Unit::mma_tf32 ? 3.0 : 1.0) * shape_.rows * shape_.columns * shape_.tile_k;
  }

  /// Whether the loaders miss their fast path. Only the sizes and transposes count: pitches and
  /// addresses would change the number of split-K slices, and with it the bits of the result.
  [[nodiscard]] bool is_ragged() const {
    if (uses_tma_) return false;
    return !is_aligned(desc_.k | desc_.n) || transposes_a_ || transposes_b_ ||
           desc_.m < Size(shape_.rows) || desc_.n < Size(shape_.columns) ||
           desc_.k < Size(shape_.tile_k);
  }

  [[nodiscard]] TileTiming timing_of(std::string_view kernel) const {
    for (const TileTiming& timing : device_.timings.tiles) {
      if (timing.kernel == kernel && timing.type == shape_.type && timing.rows == shape_.rows &&
          timing.columns == shape_.columns)
        return timing;
    }
    const double flops = 2.0 * shape_.rows * shape_.columns * shape_.tile_k;
    const double ns = flops / device_.timings.tile_default_flops_per_ns;
    return {kernel, shape_.type, shape_.rows, shape_.columns, ns, ns};
  }

  const GemmDesc& desc_;
  bool uses_tma_;
  bool transposes_a_;
  bool transposes_b_;
  const DeviceModel& device_;
  TileShape shape_;
  TileTiming timing_;
};

}  // namespace ptxrt::ops::gemm

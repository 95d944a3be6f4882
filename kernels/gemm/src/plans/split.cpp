// Plans split.cu.
#include "gemm/split_layout.hpp"
#include "plan.hpp"
#include "support/format.hpp"

namespace ptxrt::ops::gemm {
namespace {

using namespace split;

/// A product in the kernels' units. The workspace holds the packed tiles of A and of B, then the
/// rows' statistics, and then the recompute flags.
struct PackedProduct {
  PackedProduct(const Extent& extent, Size tile_columns)
      : chunks(chunks_of(extent.k)),
        a_rows(ceil_div(extent.m, packed_rows) * packed_rows),
        b_rows(ceil_div(extent.n, tile_columns) * tile_columns),
        tiles(a_rows / packed_rows * (b_rows / tile_columns)),
        subtiles(a_rows / packed_rows * ceil_div(extent.n, packed_rows)) {}

  [[nodiscard]] Size rows() const { return a_rows + b_rows; }
  [[nodiscard]] Size packed_bytes(Size row_count) const {
    return row_count / packed_rows * chunks * packed_tile_bytes;
  }
  [[nodiscard]] Size stats_bytes() const { return rows() * sizeof(RowStats); }
  [[nodiscard]] Size flag_bytes() const { return subtiles * flags_per_subtile; }
  [[nodiscard]] Size bytes() const { return packed_bytes(rows()) + stats_bytes() + flag_bytes(); }

  [[nodiscard]] Size one_pass_threads() const {
    return ceil_div(chunks * one_pass_threads_per_chunk, 32) * 32;
  }
  [[nodiscard]] bool packs_in_one_pass() const {
    return one_pass_threads() <= one_pass_max_threads;
  }

  [[nodiscard]] LaunchConfig mainloop_config(Size sm_count) const {
    return {.grid = std::min(tiles, sm_count),
            .block = mainloop_threads,
            .shared_bytes = mainloop_shared_bytes};
  }

  Size chunks;
  Size a_rows;  ///< Padded to whole tiles, like `b_rows`.
  Size b_rows;
  Size tiles;
  Size subtiles;
};

/// The largest subproblem whose workspace is within the limit, or else the smallest there is.
Extent fitting_subproblem(const GemmDesc& desc, Size columns) {
  const Extent smallest{packed_rows, columns, chunk_k};
  Extent extent = desc.extent();
  while (PackedProduct(extent, columns).bytes() > desc.workspace_limit) {
    Size Extent::*longest = nullptr;
    for (const auto side : {&Extent::m, &Extent::n, &Extent::k}) {
      if (extent.*side > smallest.*side && (longest == nullptr || extent.*side > extent.*longest))
        longest = side;
    }
    if (longest == nullptr) break;
    extent.*longest = ceil_div(extent.*longest, 2 * smallest.*longest) * smallest.*longest;
  }
  return extent;
}

double split_time_us(const PackedProduct& product, Size columns, const DeviceModel& device) {
  const Timings& timings = device.timings;
  const bool narrow = columns == packed_rows;
  const double subtile_us = timings.fp16_epilogue_us +
                            (narrow ? timings.fp16_narrow_chunk_us : timings.fp16_wide_chunk_us) *
                                to_double(product.chunks);
  const double pass_us = device.memory_us(to_double(product.packed_bytes(product.rows())));
  const double pack_us = product.packs_in_one_pass() ? timings.fp16_one_pass_traffic * pass_us
                                                     : timings.fp16_two_pass_start_us +
                                                           timings.fp16_two_pass_traffic * pass_us;
  const double start_us = narrow ? timings.fp16_narrow_start_us : timings.fp16_wide_start_us;
  const Size waves = ceil_div(product.tiles, device.sm_count);
  return timings.launch_us + start_us + pack_us +
         to_double(waves * columns / packed_rows) * subtile_us;
}

class SplitLauncher {
 public:
  SplitLauncher(const Module& module, Size columns, Size sm_count, const Extent& subproblem)
      : one_pass_pack_(module.function("matmul_prepare")),
        find_amax_(module.function("matmul_measure")),
        two_pass_pack_(module.function("matmul_pack")),
        mainloop_(module.function("matmul")),
        columns_(columns),
        sm_count_(sm_count),
        subproblem_(subproblem) {}

  void operator()(const Operands& whole) const {
    const GemmParams& p = whole.params;
    for_each_subproblem({p.m, p.n, p.k}, subproblem_, [&](const Extent& at, const Extent& extent) {
      const auto from = [](const auto& matrix, Size element) {
        return matrix.subview(matrix.empty() ? 0 : element * sizeof(float));
      };
      launch({from(whole.a, at.m * p.a.mn + at.k * p.a.k),
              from(whole.b, at.n * p.b.mn + at.k * p.b.k),
              from(whole.c, at.m * p.ldc + at.n),
              whole.workspace,
              {extent.m, extent.n, extent.k, p.a, p.b, p.ldc, p.alpha, at.k == 0 ? p.beta : 1},
              whole.stream});
    });
  }

 private:
  /// Packs and multiplies one subproblem.
  void launch(const Operands& o) const {
    const GemmParams& p = o.params;
    const PackedProduct product({p.m, p.n, p.k}, columns_);
    const Size stats_at = product.packed_bytes(product.rows());
    const auto stats = o.workspace.subview(stats_at, product.stats_bytes());
    const auto flags = o.workspace.subview(stats_at + stats.size(), product.flag_bytes());
    const auto operand = [&](const View<const std::byte>& values, Size rows, Strides strides,
                             Size first_row, Size padded_rows) {
      return holding(Operand{.values = reinterpret_cast<const float*>(values.data()),
                             .rows = rows,
                             .strides = strides,
                             .padded_rows = padded_rows,
                             .stats = reinterpret_cast<RowStats*>(stats.data()) + first_row,
                             .packed = reinterpret_cast<unsigned char*>(o.workspace.data()) +
                                       product.packed_bytes(first_row)},
                     values, o.workspace);
    };
    const auto programmatic = [&](LaunchConfig config) {
      config.programmatic = true;
      return o.on_stream(std::move(config));
    };

    const auto a = operand(o.a, p.m, p.a, 0, product.a_rows);
    const auto b = operand(o.b, p.n, p.b, product.a_rows, product.b_rows);
    if (product.packs_in_one_pass()) {
      const LaunchConfig config{.grid = product.rows() / one_pass_rows,
                                .block = product.one_pass_threads()};
      one_pass_pack_.launch(o.on_stream(config), a, b, p.k);
    } else {
      const LaunchConfig config{.grid = product.rows() / two_pass_rows * product.chunks,
                                .block = two_pass_threads};
      stats.fill({}, o.stream);
      find_amax_.launch(o.on_stream(config), a, b, p.k);
      two_pass_pack_.launch(programmatic(config), a, b, p.k);
    }
    mainloop_.launch(programmatic(product.mainloop_config(sm_count_)), a, b, o.c, flags, p);
  }

  Function one_pass_pack_;
  Function find_amax_;
  Function two_pass_pack_;
  Function mainloop_;
  Size columns_;
  Size sm_count_;
  Extent subproblem_;
};

}  // namespace

Plan plan_split(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const auto columns = static_cast<Size>(variant["COLUMNS"]);
  const Extent extent = fitting_subproblem(desc, columns);
  const PackedProduct product(extent, columns);
  const Size subproblems =
      ceil_div(desc.m, extent.m) * ceil_div(desc.n, extent.n) * ceil_div(desc.k, extent.k);
  const bool fits = product.bytes() <= desc.workspace_limit;
  const auto bind = [=, sm_count = device.sm_count](const Module& module) -> Launcher {
    return SplitLauncher(module, columns, sm_count, extent);
  };
  return {support::format("{}x{}", packed_rows, columns),
          fits ? to_double(subproblems) * split_time_us(product, columns, device) : INFINITY,
          product.mainloop_config(device.sm_count),
          {product.bytes()},
          bind};
}

}  // namespace ptxrt::ops::gemm

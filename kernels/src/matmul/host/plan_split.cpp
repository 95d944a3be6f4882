// The host side of split.cu.
#include <algorithm>
#include <cmath>

#include "matmul/split_layout.hpp"
#include "plan.hpp"
#include "support/format.hpp"

namespace ptxrt::gemm {
namespace {

using namespace split;

/// A product in the kernels' units. The workspace holds its panels, then its ranges, then its
/// flags.
struct Tiling {
  Tiling(const Extent& extent, Size tile_columns)
      : chunks(chunks_of(extent.k)),
        a_lines(ceil_div(extent.m, panel_lines) * panel_lines),
        b_lines(ceil_div(extent.n, tile_columns) * tile_columns),
        tiles(a_lines / panel_lines * (b_lines / tile_columns)),
        squares(a_lines / panel_lines * ceil_div(extent.n, panel_lines)) {}

  [[nodiscard]] Size lines() const { return a_lines + b_lines; }
  [[nodiscard]] Size packed_bytes(Size count) const {
    return count / panel_lines * chunks * panel_bytes;
  }
  [[nodiscard]] Size range_bytes() const { return lines() * sizeof(LineRange); }
  [[nodiscard]] Size flag_bytes() const { return squares * flags_per_square; }
  [[nodiscard]] Size bytes() const { return packed_bytes(lines()) + range_bytes() + flag_bytes(); }

  [[nodiscard]] Size sheaf_threads() const {
    return ceil_div(chunks * sheaf_threads_per_chunk, 32) * 32;
  }
  [[nodiscard]] bool fits_sheaves() const { return sheaf_threads() <= sheaf_most_threads; }

  [[nodiscard]] LaunchConfig product_config(Size sms) const {
    return {.grid = std::min(tiles, sms),
            .block = product_threads,
            .shared_bytes = product_shared_bytes};
  }

  Size chunks;
  Size a_lines;
  Size b_lines;
  Size tiles;
  Size squares;  ///< Of 128 x 128, which is what the guard and the repair go by.
};

/// The piece to compute at a time so that the workspace fits, or else the smallest.
Extent fitting_piece(const Job& job, Size columns) {
  const Extent grain{panel_lines, columns, chunk_depth};
  Extent piece = job;
  while (Tiling(piece, columns).bytes() > job.workspace_limit) {
    Size Extent::*longest = nullptr;
    for (const auto side : {&Extent::m, &Extent::n, &Extent::k}) {
      if (piece.*side > grain.*side && (longest == nullptr || piece.*side > piece.*longest))
        longest = side;
    }
    if (longest == nullptr) break;
    piece.*longest = ceil_div(piece.*longest, 2 * grain.*longest) * grain.*longest;
  }
  return piece;
}

double piece_us(const Tiling& tiling, Size columns, Size sms) {
  const double square_us = 4.3 + (columns == panel_lines ? 0.92 : 0.89) * as_real(tiling.chunks);
  const double pass_us = memory_us(as_real(tiling.packed_bytes(tiling.lines())));
  const double prepare_us = tiling.fits_sheaves() ? 2 * pass_us : 7 + 3 * pass_us;
  return launch_us + (columns == panel_lines ? 3 : 8) + prepare_us +
         as_real(ceil_div(tiling.tiles, sms) * columns / panel_lines) * square_us;
}

class SplitLauncher {
 public:
  SplitLauncher(const Module& module, Size columns, Size sms, const Extent& piece)
      : prepare_(module.function("matmul_prepare")),
        measure_(module.function("matmul_measure")),
        pack_(module.function("matmul_pack")),
        product_(module.function("matmul")),
        columns_(columns),
        sms_(sms),
        piece_(piece) {}

  void operator()(const Operands& whole) const {
    const Problem& p = whole.problem;
    for_each_panel({p.m, p.n, p.k}, piece_, [&](const Extent& at, const Extent& extent) {
      const auto from = [](const auto& matrix, Size element) {
        return matrix.subview(matrix.empty() ? 0 : element * sizeof(float));
      };
      enqueue({from(whole.a, at.m * p.a.line + at.k * p.a.depth),
               from(whole.b, at.n * p.b.line + at.k * p.b.depth),
               from(whole.c, at.m * p.ldc + at.n),
               whole.workspace,
               {extent.m, extent.n, extent.k, p.a, p.b, p.ldc, p.alpha, at.k == 0 ? p.beta : 1},
               whole.stream});
    });
  }

 private:
  void enqueue(const Operands& o) const {
    const Problem& p = o.problem;
    const Tiling tiling({p.m, p.n, p.k}, columns_);
    const Size ranges_at = tiling.packed_bytes(tiling.lines());
    const auto ranges = o.workspace.subview(ranges_at, tiling.range_bytes());
    const auto flags = o.workspace.subview(ranges_at + ranges.size(), tiling.flag_bytes());
    const auto operand = [&](const View<const std::byte>& values, Size lines, Strides strides,
                             Size first, Size padded) {
      return Operand{.values = reinterpret_cast<const float*>(values.data()),
                     .lines = lines,
                     .strides = strides,
                     .padded_lines = padded,
                     .ranges = reinterpret_cast<LineRange*>(ranges.data()) + first,
                     .panels = reinterpret_cast<unsigned char*>(o.workspace.data()) +
                               tiling.packed_bytes(first)};
    };
    const auto following = [&](LaunchConfig config) {
      config.programmatic = true;
      return o.on_stream(std::move(config));
    };

    const auto a = holding(operand(o.a, p.m, p.a, 0, tiling.a_lines), o.a, o.workspace);
    const auto b =
        holding(operand(o.b, p.n, p.b, tiling.a_lines, tiling.b_lines), o.b, o.workspace);
    if (tiling.fits_sheaves()) {
      const LaunchConfig sheaves{.grid = tiling.lines() / sheaf_lines,
                                 .block = tiling.sheaf_threads()};
      prepare_.launch(o.on_stream(sheaves), a, b, p.k);
    } else {
      const LaunchConfig patches{.grid = tiling.lines() / patch_lines * tiling.chunks,
                                 .block = patch_threads};
      ranges.fill({}, o.stream);
      measure_.launch(o.on_stream(patches), a, b, p.k);
      pack_.launch(following(patches), a, b, p.k);
    }
    product_.launch(following(tiling.product_config(sms_)), a, b, o.c, flags, p);
  }

  Function prepare_;
  Function measure_;
  Function pack_;
  Function product_;
  Size columns_;
  Size sms_;
  Extent piece_;
};

}  // namespace

Plan plan_split(const Job& job, const Variant& variant) {
  const auto columns = static_cast<Size>(variant["COLUMNS"]);
  const Size sms = job.sms();
  const Extent piece = fitting_piece(job, columns);
  const Tiling tiling(piece, columns);
  const Size pieces =
      ceil_div(job.m, piece.m) * ceil_div(job.n, piece.n) * ceil_div(job.k, piece.k);
  const bool fits = tiling.bytes() <= job.workspace_limit;
  return {support::format("{}x{}", panel_lines, columns),
          fits ? as_real(pieces) * piece_us(tiling, columns, sms) : INFINITY,
          tiling.product_config(sms), tiling.bytes(), [=](const Module& module) -> Enqueue {
            return SplitLauncher(module, columns, sms, piece);
          }};
}

}  // namespace ptxrt::gemm

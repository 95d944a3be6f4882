// Plans int8.cu and int8_mma.cu. The device alone decides how many moduli the data needs: probes
// try each level on a sample of the lines, and every later kernel reads their verdict.
#include "int8_moduli.hpp"
#include "int8_panels.hpp"
#include "manifest.hpp"
#include "persistent_tiles.hpp"
#include "tile_maps.hpp"

namespace ptxrt::ops::gemm {
namespace {

using int8::block_lines;
using int8::PanelProduct;

/// A probe may fail at one pair of elements in this many. Beyond that, recomputing the failures
/// would cost more than the next level, or FP64.
constexpr std::array<unsigned, int8::levels> pairs_per_failure{2048, 512};

/// The blocks of a product that meet `part`, in groups of rows that share L2.
int8::BlockList blocks_of(const PanelProduct& product, Part part) {
  constexpr Size group_rows = 8;
  const Size down = ceil_div(product.a.count, block_lines);
  int8::BlockList list{};
  list.part = part;
  for (Size top = 0; top < down; top += group_rows) {
    for (Size column = 0; column * block_lines < product.b.count; ++column) {
      for (Size row = top; row < std::min(top + group_rows, down); ++row) {
        const Size i = product.a.first + row * block_lines;
        const Size j = product.b.first + column * block_lines;
        if ((part == Part::upper && j < i) || (part == Part::lower && i < j)) continue;
        list.blocks[list.count++] = {static_cast<unsigned char>(row),
                                     static_cast<unsigned char>(column)};
      }
    }
  }
  return list;
}

LaunchConfig int8_product_config(bool is_portable, Size blocks, Size sm_count) {
  if (is_portable) {
    return {.grid = {4 * blocks, int8::planes},
            .block = int8::portable_threads,
            .shared_bytes = int8::portable_shared_bytes};
  }
  return {.grid = 2 * std::clamp<Size>(sm_count / 2, 1, blocks * int8::planes),
          .block = int8::hopper_threads,
          .shared_bytes = int8::hopper_shared_bytes};
}

class Int8Launcher {
 public:
  Int8Launcher(const Module& module, const Int8Panels& panels, Part part, Size sm_count,
               bool is_portable)
      : measure_(module.function("matmul_measure")),
        convert_(module.function("matmul_convert")),
        multiply_(module.function("matmul")),
        reconstruct_(module.function("matmul_reconstruct")),
        fallback_(module.function("matmul_fallback")),
        panels_(panels),
        part_(part),
        sm_count_(sm_count),
        is_portable_(is_portable) {}

  void operator()(const Operands& whole) const {
    Operands pass = whole;
    GemmParams& p = pass.params;
    Size left = p.k;
    do {
      p.k = std::min(left, panels_.extent().k);
      queue_pass(pass);
      left -= p.k;
      p.batch.a.offset += p.k * p.a.k;
      p.batch.b.offset += p.k * p.b.k;
      p.beta = 1;
    } while (left != 0);
  }

 private:
  void queue_pass(const Operands& o) const {
    PanelProduct product = panels_.place_in(o.workspace.data(), o.params.k);
    if (o.params.k != 0) {
      const Size threads = (o.params.m + o.params.n) * int8::line_threads;
      measure_.launch(o.on_stream({.grid = ceil_div(threads, int8::measure_threads),
                                   .block = int8::measure_threads}),
                      o.a, o.b, o.params, holding(product, o.workspace), int8::moduli_table());
      queue_probes(o, product);
      queue_panels(o, product);
    }
    queue_fallback(o, product);
  }

  /// The samples of A and B start at different lines, so that they miss C's diagonal.
  void queue_probes(const Operands& o, PanelProduct& product) const {
    const auto sample = [](int8::Panel& panel, Size lines, Size phase) {
      panel.count = static_cast<unsigned>(std::min<Size>(lines, block_lines));
      panel.step = lines / panel.count;
      panel.first = panel.step * phase / 4;
    };
    sample(product.a, o.params.m, 1);
    sample(product.b, o.params.n, 3);
    for (int level = 0; level < int8::levels; ++level) {
      product.probed_level = level;
      product.allowed_failures[level] =
          product.a.count * product.b.count / 2 / pairs_per_failure.at(level);
      queue_product(o, product, blocks_of(product, Part::whole), true, true);
    }
    product.probed_level = int8::levels;
  }

  /// Goes down one column of panels and up the next, so each step converts only one new panel.
  void queue_panels(const Operands& o, PanelProduct& product) const {
    const Extent size = panels_.extent();
    const Size rows = ceil_div(o.params.m, size.m);
    const auto select = [](int8::Panel& panel, Size first, Size count, Size lines) {
      panel.first = first;
      panel.step = 1;
      panel.count = static_cast<unsigned>(std::min(count, lines - first));
    };
    std::pair converted(SIZE_MAX, SIZE_MAX);
    for (Size column = 0; column * size.n < o.params.n; ++column) {
      select(product.b, column * size.n, size.n, o.params.n);
      for (Size step = 0; step < rows; ++step) {
        const Size row = column % 2 == 0 ? step : rows - 1 - step;
        select(product.a, row * size.m, size.m, o.params.m);
        const int8::BlockList list = blocks_of(product, part_);
        if (list.count == 0) continue;
        queue_product(o, product, list, row != converted.first, column != converted.second);
        converted = {row, column};
      }
    }
  }

  void queue_product(const Operands& o, const PanelProduct& product, const int8::BlockList& list,
                     bool converts_a, bool converts_b) const {
    const auto groups = [](const int8::Panel& panel, bool converts) {
      constexpr unsigned block_groups = block_lines * int8::line_threads / int8::convert_threads;
      return converts ? static_cast<unsigned>(ceil_div(panel.count, block_lines)) * block_groups
                      : 0;
    };
    const int8::ModuliTable& table = int8::moduli_table();
    const unsigned a_groups = groups(product.a, converts_a);
    convert_.launch(o.on_stream({.grid = {a_groups + groups(product.b, converts_b), product.chunks},
                                 .block = int8::convert_threads}),
                    o.a, o.b, o.params, product, table, a_groups);
    multiply_.launch(o.on_stream(int8_product_config(is_portable_, list.count, sm_count_)), product,
                     table, list);
    reconstruct_.launch(o.on_stream({.grid = 4 * list.count, .block = int8::reconstruct_threads}),
                        o.a, o.b, o.c, o.params, product, table, list);
  }

  void queue_fallback(const Operands& o, const PanelProduct& product) const {
    const GemmParams& p = o.params;
    const TileSchedule schedule =
        grid_of(int8::hopper_fallback, part_).unsliced({p.m, p.n, p.k}, 1);
    if (is_portable_) {
      return fallback_.launch(
          o.on_stream({.grid = {schedule.jobs(), 4},
                       .block = int8::portable_fallback.threads(),
                       .shared_bytes = Size(int8::portable_fallback.shared_bytes())}),
          o.a, o.b, o.c, p, schedule, product);
    }
    const TileMaps maps(o, int8::hopper_fallback);
    fallback_.launch(o.on_stream({.grid = std::min<Size>(schedule.jobs(), sm_count_),
                                  .block = int8::hopper_fallback.threads() + producer_threads,
                                  .shared_bytes = Size(tma_shared_bytes(int8::hopper_fallback))}),
                     o.a, o.b, o.c, p, schedule, product, maps.a, maps.b, maps.mapped);
  }

  Function measure_;
  Function convert_;
  Function multiply_;
  Function reconstruct_;
  Function fallback_;
  Int8Panels panels_;
  Part part_;
  Size sm_count_;
  bool is_portable_;
};

}  // namespace

Plan plan_int8(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const bool is_portable = kernel_of(variant).needs != Feature::wgmma;
  const Int8Panels panels(desc, device, is_portable);
  return {is_portable ? "128x128" : "128x256",
          panels.estimate_us(),
          int8_product_config(is_portable, 1, device.sm_count),
          {panels.workspace_bytes()},
          [=, part = desc.part, sm_count = device.sm_count](const Module& module) -> Launcher {
            return Int8Launcher(module, panels, part, sm_count, is_portable);
          }};
}

}  // namespace ptxrt::ops::gemm

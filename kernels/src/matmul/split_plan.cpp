// The host side of split.cu.
#include <algorithm>

#include "plan.hpp"
#include "split_kernels.hpp"
#include "split_layout.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using namespace split;

/// The product's extent in the kernels' units.
struct Tiling {
  Tiling(const MatmulShape& shape, std::size_t tile_panels)
      : panels(tile_panels),
        chunks(ceil_div(shape.k, chunk_depth)),
        down(ceil_div(shape.m, panel_lines)),
        across(ceil_div(shape.n, panels * panel_lines)),
        flags(down * ceil_div(shape.n, panel_lines)) {}

  [[nodiscard]] std::size_t tiles() const { return down * across; }
  [[nodiscard]] std::size_t a_lines() const { return down * panel_lines; }
  [[nodiscard]] std::size_t b_lines() const { return across * panels * panel_lines; }
  [[nodiscard]] std::size_t lines() const { return a_lines() + b_lines(); }
  [[nodiscard]] std::size_t packed_bytes(std::size_t line_count) const {
    return line_count / panel_lines * chunks * panel_bytes;
  }

  std::size_t panels;  ///< A tile's width.
  std::size_t chunks;
  std::size_t down;
  std::size_t across;
  std::size_t flags;
};

/// Wide tiles read a quarter less from L2, and win unless they leave more SMs idle at the end.
Tiling choose_tiling(const MatmulShape& shape, std::size_t sm_count) {
  const Tiling narrow(shape, 1);
  const Tiling wide(shape, 2);
  const auto time = [sm_count](const Tiling& t) {
    return ceil_div(t.tiles(), sm_count) * t.panels;
  };
  return 19 * time(wide) <= 20 * time(narrow) ? wide : narrow;
}

class SplitPlan final : public MatmulPlan {
 public:
  SplitPlan(const Context& context, const Module& module, const MatmulShape& shape,
            const Tiling& tiling)
      : MatmulPlan(MatmulKernel::split,
                   support::format("split f32 {}x{}", panel_lines, tiling.panels * panel_lines),
                   module),
        shape_(shape),
        tiling_(tiling),
        sm_count_(context.device().properties().sm_count),
        measure_(module.function("split_measure")),
        pack_(module.function("split_pack")),
        product_(module.function("split_product")),
        repair_(module.function("split_repair")),
        panels_(context.allocate<unsigned char>(tiling.packed_bytes(tiling.lines()))),
        notes_(context.allocate<unsigned>(range_words() + tiling.flags)),
        ranges_(notes_.subview(0, range_words()).as<LineRange>()),
        suspect_tiles_(notes_.subview(range_words())) {}

  void enqueue(const MatmulOperands& operands, const Stream& stream) const override {
    const auto [m, n, k] = shape_;
    if (k == 0) return operands.c.fill({}, stream);
    const Operand a{.values = operands.a.as<const float>().data(),
                    .lines = m,
                    .line_stride = k,
                    .depth_stride = 1,
                    .padded_lines = tiling_.a_lines(),
                    .ranges = ranges_.data(),
                    .panels = panels_.data()};
    const Operand b{.values = operands.b.as<const float>().data(),
                    .lines = n,
                    .line_stride = 1,
                    .depth_stride = n,
                    .padded_lines = tiling_.b_lines(),
                    .ranges = ranges_.subview(a.padded_lines).data(),
                    .panels = panels_.subview(tiling_.packed_bytes(a.padded_lines)).data()};
    const LaunchConfig prepare{.grid = tiling_.lines() / prepare_lines * tiling_.chunks,
                               .block = prepare_threads,
                               .stream = stream};

    notes_.fill(0, stream);
    measure_.launch(prepare, a, b, k);
    pack_.launch(prepare, a, b, k);
    product_.launch({.grid = std::min(tiling_.tiles(), sm_count_),
                     .block = product_threads,
                     .shared_bytes = product_shared_bytes,
                     .stream = stream},
                    a, b, operands.c, tiling_.chunks, suspect_tiles_);
    repair_.launch({.grid = tiling_.flags, .block = repair_threads, .stream = stream}, operands.a,
                   operands.b, operands.c, m, n, k, suspect_tiles_);
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return panels_.size_bytes() + notes_.size_bytes();
  }

 private:
  [[nodiscard]] std::size_t range_words() const {
    return tiling_.lines() * (sizeof(LineRange) / sizeof(unsigned));
  }

  MatmulShape shape_;
  Tiling tiling_;
  std::size_t sm_count_;
  Function measure_;
  Function pack_;
  Function product_;
  Function repair_;
  Buffer<unsigned char> panels_;
  Buffer<unsigned> notes_;  ///< The next two, together so that one fill clears them.
  View<LineRange> ranges_;
  View<unsigned> suspect_tiles_;
};

}  // namespace

bool split_pays(const MatmulShape& shape) {
  // Below this K, one chain of FMAs is more accurate. The five launches take about 30 us, which the
  // FMA kernel needs for 512 cubed; and narrow operands would mostly be padding.
  const auto [m, n, k] = shape;
  const double work = static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
  return k >= 256 && std::min(m, n) >= 64 && (work > 512.0 * 512 * 512 || k >= 1024);
}

std::unique_ptr<MatmulPlan> plan_split(const Context& context, const MatmulShape& shape,
                                       const LoadOptions& jit) {
  const Device device = context.device();
  const Tiling tiling = choose_tiling(shape, device.properties().sm_count);
  const Image image =
      embedded::SplitKernels::bundle().select(device, support::format("PANELS={}", tiling.panels));
  return std::make_unique<SplitPlan>(context, context.load(image, jit), shape, tiling);
}

}  // namespace ptxrt::detail

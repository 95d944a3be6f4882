#include "int8_panels.hpp"

namespace ptxrt::ops::gemm {
namespace {

Size on_cache_line(Size bytes) { return ceil_div(bytes, 128) * 128; }

int8::PanelProduct product_over(Size k) {
  int8::PanelProduct product{};
  product.chunks = static_cast<unsigned>(ceil_div(k, int8::chunk_k));
  return product;
}

}  // namespace

Int8Panels::Int8Panels(const GemmDesc& desc, const DeviceModel& device, bool is_portable)
    : desc_(desc), pass_k_(ceil_div(desc.k, 2 * ceil_div(desc.k, int8::max_k)) * 2) {
  if (desc.batch != 1) return;
  // Only sizes that divide the lines evenly among the panels are worth trying.
  const auto for_each_size = [](Size lines, auto visit) {
    const Size blocks = ceil_div(lines, int8::block_lines);
    for (Size size = std::min<Size>(blocks, int8::max_panel_blocks); size != 0; --size) {
      size = ceil_div(blocks, ceil_div(blocks, size));
      visit(size);
    }
  };
  // Where even one block's residues do not fit, K is taken in shorter passes.
  while (workspace_bytes() > desc.workspace_limit && pass_k_ > int8::chunk_k)
    pass_k_ = ceil_div(pass_k_, 4) * 2;
  Int8Panels trial = *this;
  for_each_size(desc.m, [&](Size down) {
    for_each_size(desc.n, [&](Size across) {
      std::tie(trial.down_, trial.across_) = std::tie(down, across);
      if (trial.workspace_bytes() > desc.workspace_limit) return;
      trial.estimate_us_ = trial.time_us(device, is_portable);
      if (trial.estimate_us_ < estimate_us_) *this = trial;
    });
  });
}

template <class Take>
void Int8Panels::for_each_part(int8::PanelProduct& product, Take take) const {
  const Size tiles = ceil_div(desc_.m, int8::tile_lines) * ceil_div(desc_.n, int8::tile_lines);
  take(product.control, sizeof(int8::Control));
  take(product.failed_tiles, tiles * sizeof(int8::FailedTile));
  take(product.residues, int8::PanelProduct::residues_offset(down_ * across_, 0, 0));
  const auto take_panel = [&](int8::Panel& panel, Size lines, Size blocks) {
    take(panel.summaries, lines * sizeof(int8::LineSummary));
    take(panel.packed, product.packed_offset(2 * blocks, 0));
    take(panel.faint_counts,
         blocks * int8::block_lines * product.sample_chunks() * int8::sample_step);
  };
  take_panel(product.a, desc_.m, down_);
  take_panel(product.b, desc_.n, across_);
}

Size Int8Panels::workspace_bytes() const {
  int8::PanelProduct product = product_over(pass_k_);
  Size total = 0;
  for_each_part(product,
                [&](const auto* /*pointer*/, Size bytes) { total += on_cache_line(bytes); });
  return total;
}

int8::PanelProduct Int8Panels::place_in(std::byte* workspace, Size k) const {
  int8::PanelProduct product = product_over(k);
  for_each_part(product, [&]<class T>(T*& pointer, Size bytes) {
    pointer = reinterpret_cast<T*>(workspace);
    workspace += on_cache_line(bytes);
  });
  return product;
}

double Int8Panels::time_us(const DeviceModel& device, bool is_portable) const {
  const Int8Timings& timings = device.int8;
  const double moduli = int8::level_moduli[0];
  const double m = to_double(desc_.m);
  const double n = to_double(desc_.n);
  const double k = to_double(pass_k_);
  const double rows = to_double(ceil_div(desc_.m, extent().m));
  const double columns = to_double(ceil_div(desc_.n, extent().n));
  const double share = desc_.part == Part::whole ? 1 : 0.5 + 0.5 * int8::block_lines / m;
  const double blocks = share * to_double(ceil_div(desc_.m, int8::block_lines) *
                                          ceil_div(desc_.n, int8::block_lines));

  // A pass is bound by memory, or on a card with few FP64 units by those.
  const auto pass_us = [&](double elements, double bytes, double operations) {
    return std::max(
        timings.traffic * device.memory_us(elements * bytes),
        device.step_us(0, Unit::fma_f64, elements * operations / to_double(device.sm_count)));
  };
  // Each column of panels converts A again, except the panel at which it turns.
  const double converted = k * (n + m * (columns - (columns - 1) / rows));
  const double passes_us = pass_us(k * (m + n), 8, 3) + pass_us(converted, 8 + moduli, 6) +
                           pass_us(share * m * n, 9 + moduli, 4 * moduli + 14);

  // Two SMs share a block, and INT8 has twice the rate of FP16.
  const double chunk_us = device.step_us(is_portable ? timings.portable_chunk_us : timings.chunk_us,
                                         Unit::mma_f16, 0.5 * int8::tile_bytes * int8::block_lines);
  const double job_us = std::ceil(k / int8::chunk_k) * chunk_us + timings.epilogue_us;
  const double waves = 2 * blocks * (moduli + 1.0 / int8::sample_step) / to_double(device.sm_count);
  const double panels = rows * columns + 1;  // With the probe.
  return to_double(ceil_div(desc_.k, pass_k_)) *
         (timings.start_us + passes_us + waves * job_us + panels * (timings.panel_us + job_us / 2));
}

}  // namespace ptxrt::ops::gemm

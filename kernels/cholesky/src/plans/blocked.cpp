// Plans blocked.cuh.
#include <cmath>

#include "manifest.hpp"
#include "panel_launch.hpp"
#include "panel_schedule.hpp"

namespace ptxrt::ops::potrf {
namespace {

/// The launch that factors one panel. For a small trailing matrix on Hopper, it asks for half of an
/// SM's shared memory, which leaves no room for a second block there.
LaunchConfig factor_config(const DeviceModel& device, Math math, DataType type,
                           const PanelRange& range) {
  const Size max_order = math == Math::split ? device.cholesky.max_split_order_at_one_block_per_sm
                                             : device.cholesky.max_mma_order_at_one_block_per_sm;
  if (!has_syrk(device, math) || range.order > max_order)
    return panel_config(device, math, type, range.tiles());
  return {.grid = std::min(range.tiles(), device.sm_count),
          .block = tile_threads,
          .shared_bytes = device.shared_bytes_per_sm / 2};
}

/// The SYRK takes the fewest blocks that need no more waves than all SMs would. The other SMs are
/// left for the look-ahead.
LaunchConfig syrk_config(const DeviceModel& device, Math math, Size order) {
  const auto side = static_cast<unsigned>(ceil_div(order, syrk_tile_side));
  const Size tiles = Triangle{side, syrk_tile_width(math)}.tiles();
  const Size waves = ceil_div(tiles, device.sm_count);
  return {.grid = ceil_div(tiles, waves),
          .block = syrk_threads,
          .shared_bytes = math == Math::split ? split_syrk_shared_bytes
                                              : static_cast<Size>(syrk_shape.shared_bytes())};
}

class BlockedLauncher {
 public:
  BlockedLauncher(const Module& module, const CholeskyDesc& desc, DeviceModel device, Math math,
                  PanelSchedule schedule)
      : begin_(module.function("cholesky_begin")),
        factor_(module.function("cholesky")),
        desc_(desc),
        device_(std::move(device)),
        math_(math),
        schedule_(std::move(schedule)) {
    if (schedule_.ranges().size() > 1) syrk_ = module.function("cholesky_update");
  }

  void operator()(const View<std::byte>& a, const View<std::byte>& workspace,
                  const Stream& stream) const {
    const auto on_stream = [&](LaunchConfig config) {
      config.stream = stream;
      config.programmatic = has_syrk(device_, math_);
      return config;
    };
    const auto origin = [&](const PanelRange& range) {
      return a.subview(range.first_row * (desc_.lda + 1) * size_of(desc_.type));
    };
    const auto panel = [&](Size index) {
      return holding(schedule_.panel(index, workspace.data()), workspace);
    };

    const auto zeroed = workspace.subview(schedule_.zeroed_offset());
    const Size threads = std::max(zeroed.size() / 16, schedule_.exponent_count());
    begin_.launch({.grid = ceil_div(threads, 256), .block = 256, .stream = stream}, a, desc_.n,
                  desc_.lda, zeroed, zeroed.size() / 16,
                  workspace.subview(schedule_.exponents_offset()), schedule_.exponent_count());
    const auto& ranges = schedule_.ranges();
    for (Size i = 0; i < ranges.size(); ++i) {
      if (i != 0 && syrk_) {
        syrk_->launch(on_stream(syrk_config(device_, math_, ranges[i].order)),
                      origin(ranges[i - 1]), panel(i - 1), panel(i));
      }
      factor_.launch(on_stream(factor_config(device_, math_, desc_.type, ranges[i])),
                     origin(ranges[i]), panel(i));
    }
  }

 private:
  Function begin_;
  Function factor_;
  std::optional<Function> syrk_;
  CholeskyDesc desc_;
  DeviceModel device_;
  Math math_;
  PanelSchedule schedule_;
};

}  // namespace

Plan plan_blocked(const CholeskyDesc& desc, const DeviceModel& device, const Variant& variant) {
  const Math math = kernel_of(variant).math;
  const auto panel_rows = static_cast<Size>(variant["BAND"]);
  const PanelSchedule schedule(desc, device, math, panel_rows);
  // On an H100 the tensor cores win at every size.
  const double rank =
      (math == Math::fma ? 3 : 1) + (panel_rows == device.cholesky.default_panel_rows ? 0 : 1);
  return {.cost = schedule.workspace_bytes() <= desc.workspace_limit() ? rank : INFINITY,
          .config = factor_config(device, math, desc.type, schedule.ranges().front()),
          // The SYRK reads padding that no kernel writes.
          .workspace = {.bytes = schedule.workspace_bytes(), .zeroed = true},
          .bind = [=](const Module& module) -> Launcher {
            return BlockedLauncher(module, desc, device, math, schedule);
          }};
}

}  // namespace ptxrt::ops::potrf

// Plans naive.cu and tiled.cu.
#include "plan.hpp"
#include "support/format.hpp"

namespace ptxrt::ops::gemm {

Plan plan_textbook(const GemmDesc& desc, const DeviceModel& /*device*/, const Variant& variant) {
  const auto tile = static_cast<Size>(variant["TILE"]);
  const bool staged = variant.text("KERNEL") == "tiled";
  const LaunchConfig config{.grid = desc.batch * ceil_div(desc.m, tile) * ceil_div(desc.n, tile),
                            .block = {tile, tile},
                            .shared_bytes = staged ? 2 * tile * tile * size_of(desc.type) : 0};
  const auto bind = [config](const Module& module) -> Launcher {
    return [config, kernel = module.function("matmul")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.params);
    };
  };
  // These kernels run only when they are asked for, so any finite cost will do.
  return {support::format("{0}x{0}", tile), 1, config, {}, bind};
}

}  // namespace ptxrt::ops::gemm

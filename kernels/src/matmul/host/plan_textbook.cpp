// The host side of naive.cu and tiled.cu.
#include "plan.hpp"
#include "support/format.hpp"

namespace ptxrt::gemm {

Plan plan_textbook(const Job& job, const Variant& variant) {
  const auto tile = static_cast<Size>(variant["TILE"]);
  const bool staged = variant.text("KERNEL") == "tiled";
  const LaunchConfig config{.grid = ceil_div(job.m, tile) * ceil_div(job.n, tile),
                            .block = {tile, tile},
                            .shared_bytes = staged ? 2 * tile * tile * job.real_bytes : 0};
  const auto bind = [config](const Module& module) -> Enqueue {
    return [config, kernel = module.function("matmul")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.problem);
    };
  };
  // These run only when they are asked for, so any estimate will do.
  return {support::format("{0}x{0}", tile), 1, config, 0, bind};
}

}  // namespace ptxrt::gemm

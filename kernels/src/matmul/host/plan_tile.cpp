// The host side of fma.cu and mma.cu.
#include <cmath>

#include "matmul/tile_shapes.hpp"
#include "parts.hpp"
#include "support/format.hpp"

namespace ptxrt::gemm {

Plan plan_tile(const Job& job, const Variant& variant) {
  const Engine engine = variant.text("KERNEL") == "mma" ? Engine::mma : Engine::fma;
  const TileShape shape = tile_shape(engine, static_cast<int>(job.real_bytes), static_cast<int>(variant["ROWS"]),
                                     static_cast<int>(variant["COLUMNS"]), (int)variant["ALT"]);
  const Size tiles = ceil_div(job.m, shape.rows) * ceil_div(job.n, shape.columns);
  const Size slices = ceil_div(job.k, shape.depth);
  const Parts parts(job, slices, [&](Size count) {
    return 5 + as_real(ceil_div(tiles * count, job.sms()) * (ceil_div(slices, count) + 2) * (shape.rows + 16) * (shape.columns + 16) * shape.depth) * (engine == Engine::mma ? 4e-6 : 6e-6);
  });

  const LaunchConfig config{.grid = {tiles, parts.count()},
                            .block = shape.threads(),
                            .shared_bytes = static_cast<Size>(shape.shared_bytes())};
  // fma.cu is not built for sm_90, so its kernels cannot wait for the one before.
  const bool programmatic = engine == Engine::mma && job.device.has(Feature::programmatic_launch);
  const auto bind = [=](const Module& module) -> Enqueue {
    return [=, kernel = module.function("matmul"), sum = module.function("matmul_sum")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.workspace, o.problem);
      parts.sum(sum, o, programmatic);
    };
  };
  return {support::format("{}x{}", shape.rows, shape.columns), parts.estimate_us(), config,
          parts.workspace_bytes(), bind};
}

}  // namespace ptxrt::gemm

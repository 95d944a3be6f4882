// The host side of tile.cuh and fed.cuh.
#include <cmath>

#include "parts.hpp"
#include "support/format.hpp"

namespace ptxrt::gemm {
namespace {

/// The busiest SM's work, a block's own latency or the memory, whichever takes longest.
double time_us(const Job& job, const TileShape& shape, Size tiles, Size parts) {
  const Size blocks = ceil_div(tiles * parts, job.sms());
  const double slices = as_real(ceil_div(ceil_div(job.k, shape.depth), parts));
  const double store_us = 1e-5 * shape.rows * shape.columns * shape.real_bytes;
  const bool ragged = (job.k | job.n) * job.real_bytes % 16 != 0 || job.m < Size(shape.rows) ||
                      job.n < Size(shape.columns);
  const double busy = as_real(blocks) * (slices * shape.busy_ns / 1000 + store_us);
  const double lone = as_real(ceil_div(blocks, shape.blocks_per_sm)) *
                      (slices * shape.lone_ns / 1000 * (ragged ? 1.8 : 1) + 1.3 * store_us + 1.3);
  return launch_us + slowest({busy, lone, memory_us(job)});
}

}  // namespace

Plan plan_tile(Engine engine, const Job& job, const Variant& variant) {
  const TileShape shape =
      tile_shape(engine, static_cast<int>(job.real_bytes), static_cast<int>(variant["ROWS"]),
                 static_cast<int>(variant["COLUMNS"]));
  const Size tiles = ceil_div(job.m, shape.rows) * ceil_div(job.n, shape.columns);
  const Parts parts(job, ceil_div(job.k, shape.depth),
                    [&](Size count) { return time_us(job, shape, tiles, count); });

  const bool persistent = shape.is_fed() && parts.count() == 1;
  const LaunchConfig config{
      .grid = {persistent ? std::min(tiles, job.sms() * shape.blocks_per_sm) : tiles,
               parts.count()},
      .block = shape.threads() + (shape.is_fed() ? feeding_threads : 0),
      .shared_bytes = static_cast<Size>(shape.shared_bytes())};
  // fma.cu is not built for sm_90, so its kernels cannot wait for the one before.
  const bool programmatic = engine != Engine::fma && job.device.has(Feature::programmatic_launch);
  const auto bind = [=](const Module& module) -> Enqueue {
    return [=, kernel = module.function("matmul"),
            sum = module.function("matmul_sum")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.workspace, o.problem);
      parts.sum(sum, o, programmatic);
    };
  };
  return {support::format("{}x{}", shape.rows, shape.columns), parts.estimate_us(), config,
          parts.workspace_bytes(), bind};
}

}  // namespace ptxrt::gemm

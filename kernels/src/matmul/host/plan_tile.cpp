// The host side of tile.cuh and fed.cuh.
#include <cmath>

#include "parts.hpp"
#include "support/format.hpp"

namespace ptxrt::gemm {
namespace {

Size tile_count(const Job& job, const TileShape& shape) {
  return ceil_div(job.m, shape.rows) * ceil_div(job.n, shape.columns);
}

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
  const double share = as_real(tiles) / as_real(tile_count(job, shape));
  return slowest({busy, lone, share * memory_us(job)});
}

std::string tiling_of(const TileShape& shape) {
  return support::format("{}x{}", shape.rows, shape.columns);
}

Plan plan_plain(const Job& job, const TileShape& shape) {
  const Size tiles = tile_count(job, shape);
  const Parts parts(job, job.m * job.n, ceil_div(job.k, shape.depth),
                    [&](Size count) { return launch_us + time_us(job, shape, tiles, count); });
  const LaunchConfig config{.grid = {tiles, parts.count()},
                            .block = shape.threads(),
                            .shared_bytes = static_cast<Size>(shape.shared_bytes())};
  // fma.cu is not built for sm_90, so its kernels cannot wait for the one before.
  const bool programmatic = !shape.uses_fma() && job.device.has(Feature::programmatic_launch);
  const auto bind = [=](const Module& module) -> Enqueue {
    return [=, kernel = module.function("matmul"),
            sum = module.function("matmul_sum")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.workspace, o.problem);
      parts.sum(sum, o, programmatic);
    };
  };
  return {tiling_of(shape), parts.estimate_us(), config, parts.workspace_bytes(), bind};
}

Plan plan_fed(const Job& job, const TileShape& shape) {
  const Size tiles = tile_count(job, shape);
  const Size last = (tiles - 1) % job.sms() + 1;
  const Size values = last * shape.rows * shape.columns;
  const Parts parts(job, values, ceil_div(job.k, shape.depth), [&](Size count) {
    return launch_us +
           (count == 1 ? time_us(job, shape, tiles, 1)
                       : time_us(job, shape, tiles - last, 1) + time_us(job, shape, last, count));
  });
  const Size cut = parts.count() == 1 ? 0 : last;
  const Tail tail{static_cast<unsigned>(tiles - cut), static_cast<unsigned>(cut),
                  static_cast<unsigned>(parts.count())};
  const LaunchConfig config{
      .grid = std::min(tail.first + cut * tail.parts, job.sms() * shape.blocks_per_sm),
      .block = shape.threads() + feeding_threads,
      .shared_bytes = static_cast<Size>(shape.shared_bytes())};
  const LaunchConfig summing{.grid = values / 256, .block = 256, .programmatic = true};
  const auto bind = [=](const Module& module) -> Enqueue {
    return [=, kernel = module.function("matmul"),
            sum = module.function("matmul_sum")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.workspace, o.problem, tail);
      if (cut != 0) sum.launch(o.on_stream(summing), o.workspace, o.c, o.problem, tail);
    };
  };
  return {tiling_of(shape), parts.estimate_us(), config, parts.workspace_bytes(), bind};
}

}  // namespace

Plan plan_tile(Engine engine, const Job& job, const Variant& variant) {
  const TileShape shape =
      tile_shape(engine, static_cast<int>(job.real_bytes), static_cast<int>(variant["ROWS"]),
                 static_cast<int>(variant["COLUMNS"]));
  return shape.is_fed() ? plan_fed(job, shape) : plan_plain(job, shape);
}

}  // namespace ptxrt::gemm

// The host side of blocked.cuh.
#include <algorithm>
#include <cmath>

#include "banding.hpp"

namespace ptxrt::potrf {
namespace {

/// A second block on an SM slows the chain of pivots, which is worth it only where sums take
/// longer.
LaunchConfig band_config(const Job& job, Engine engine, const Cut& cut) {
  const Size most_alone = engine == Engine::split ? 5120 : 4500;
  if (!runs_on_hopper(job.device, engine) || cut.order > most_alone)
    return panel_config(job, engine, cut.tiles());
  return {.grid = std::min(cut.tiles(), job.device.properties().sm_count),
          .block = tile_threads,
          .shared_bytes = job.device.limits().shared_bytes_per_sm / 2};
}

/// The fewest blocks that need no more rounds than all SMs would. The rest start on the next band.
LaunchConfig update_config(const Job& job, Engine engine, Size order) {
  const Size runs =
      Triangle{static_cast<unsigned>(ceil_div(order, square_side)), run_width(engine)}.runs();
  const Size rounds = ceil_div(runs, job.device.properties().sm_count);
  return {.grid = ceil_div(runs, rounds),
          .block = split::product_threads,
          .shared_bytes = engine == Engine::split ? split::product_shared_bytes
                                                  : static_cast<Size>(update_shape.shared_bytes())};
}

class BlockedLauncher {
 public:
  BlockedLauncher(const Module& module, const Job& job, Engine engine, Banding banding)
      : begin_(module.function("cholesky_begin")),
        panel_(module.function("cholesky")),
        job_(job),
        engine_(engine),
        banding_(std::move(banding)) {
    if (banding_.cuts().size() > 1) update_ = module.function("cholesky_update");
  }

  void operator()(const View<std::byte>& a, const View<std::byte>& workspace,
                  const Stream& stream) const {
    const auto following = [&](LaunchConfig config) {
      config.stream = stream;
      config.programmatic = runs_on_hopper(job_.device, engine_);
      return config;
    };
    const auto corner = [&](const Cut& cut) {
      return a.subview(cut.first * (job_.pitch + 1) * job_.real_bytes);
    };
    const auto band = [&](Size index) {
      return holding(banding_.band(index, workspace.data()), workspace);
    };

    const auto zeros = workspace.subview(banding_.zeros_at());
    const Size threads = std::max(zeros.size() / 16, banding_.exponents());
    begin_.launch({.grid = ceil_div(threads, 256), .block = 256, .stream = stream}, a, job_.n,
                  job_.pitch, zeros, zeros.size() / 16, workspace.subview(banding_.exponents_at()),
                  banding_.exponents());
    const auto& cuts = banding_.cuts();
    for (Size i = 0; i < cuts.size(); ++i) {
      if (i != 0 && update_) {
        update_->launch(following(update_config(job_, engine_, cuts[i].order)), corner(cuts[i - 1]),
                        band(i - 1), band(i));
      }
      panel_.launch(following(band_config(job_, engine_, cuts[i])), corner(cuts[i]), band(i));
    }
  }

 private:
  Function begin_;
  Function panel_;
  std::optional<Function> update_;
  Job job_;
  Engine engine_;
  Banding banding_;
};

}  // namespace

LaunchConfig panel_config(const Job& job, Engine engine, Size tiles) {
  const bool single = job.real_bytes == sizeof(float);
  return {.grid = std::min(tiles, 2 * job.device.properties().sm_count),
          .block = tile_threads,
          .shared_bytes = ring_bytes(engine, static_cast<int>(job.real_bytes)) +
                          (single ? sizeof(Bench<float>) : sizeof(Bench<double>))};
}

bool has_engine(const Job& job, Engine engine) {
  if (engine == Engine::fma) return true;
  return job.device.has(engine == Engine::mma ? Feature::tensor_cores : Feature::wgmma) &&
         panel_config(job, engine, 1).shared_bytes <= job.device.limits().shared_bytes_opt_in;
}

Plan plan_blocked(const Job& job, Engine engine, Size band_rows) {
  const Banding banding(job, engine, band_rows);
  const bool fits = banding.bytes() <= job.n * job.n * job.real_bytes / 2 + (Size{64} << 20U);
  // On an H100 the tensor cores win at every size, and bands of 1024 are within 5% of the best.
  const double cost = (engine == Engine::fma ? 3 : 1) + (band_rows == 1024 ? 0 : 1);
  return {fits ? cost : INFINITY, band_config(job, engine, banding.cuts().front()), banding.bytes(),
          [=](const Module& module) -> Enqueue {
            return BlockedLauncher(module, job, engine, banding);
          }};
}

}  // namespace ptxrt::potrf

// The host side of blocked.cuh.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "plan.hpp"

namespace ptxrt::potrf {
namespace {

Size knob(const char* name, Size usual) {
  const char* v = std::getenv(name);
  return v ? std::atol(v) : usual;
}

/// The matrix cut into bands, and their places in the workspace. That holds two areas for packed
/// rows, which the bands use in turn, then the exponents, then the counters.
class Banding {
 public:
  struct Cut {
    Size first;
    Size order;
    Size rows;
    Size first_counter;

    [[nodiscard]] Size tile_rows() const { return ceil_div(rows, tile_side); }
    [[nodiscard]] Size tiles_across() const { return ceil_div(order, tile_side); }
    [[nodiscard]] Size tiles() const {
      return tile_rows() * (2 * tiles_across() - tile_rows() + 1) / 2;
    }
  };

  /// With `band_rows` 0 there is one band.
  Banding(Size n, Engine engine, Size band_rows) : packs_(engine == Engine::split), n_(n) {
    for (Size first = 0; first < n; first += cuts_.back().rows) {
      const Size order = n - first;
      const bool last = band_rows == 0 || order <= knob("LAST", 3 * band_rows);
      const Cut cut{first, order, last ? order : band_rows, counters_};
      Size& area = area_bytes_.at(cuts_.size() % 2);
      if (packs_) area = std::max(area, padded(order) * cut.tile_rows() * tile_side * 4);
      counters_ += line + cut.tiles_across() + ceil_div(cut.rows, square_side) + line;
      cuts_.push_back(cut);
    }
  }

  [[nodiscard]] const std::vector<Cut>& cuts() const { return cuts_; }
  [[nodiscard]] Size exponents() const { return packs_ ? padded(n_) : 0; }
  [[nodiscard]] Size counters() const { return counters_; }
  [[nodiscard]] Size exponents_at() const { return area_bytes_[0] + area_bytes_[1]; }
  [[nodiscard]] Size counters_at() const { return exponents_at() + exponents() * sizeof(int); }
  [[nodiscard]] Size bytes() const { return counters_at() + counters_ * sizeof(unsigned); }

  [[nodiscard]] Band band(Size index, Size pitch, std::byte* workspace) const {
    const Cut& cut = cuts_[index];
    auto* const tickets =
        reinterpret_cast<unsigned*>(workspace + counters_at()) + cut.first_counter;
    unsigned* const finished = tickets + line;
    return {.order = cut.order,
            .pitch = pitch,
            .tile_rows = static_cast<unsigned>(cut.tile_rows()),
            .progress = {tickets, finished, index == 0 ? nullptr : finished + cut.tiles_across()},
            .exponents = reinterpret_cast<int*>(workspace + exponents_at()) + cut.first,
            .panels = reinterpret_cast<unsigned char*>(workspace) + index % 2 * area_bytes_[0]};
  }

 private:
  /// Counters in a cache line. The tickets have their own, away from the waiting blocks.
  static constexpr Size line = 32;

  /// To whole runs of the update.
  static Size padded(Size columns) {
    constexpr Size run = Size{run_width(Engine::split)} * square_side;
    return ceil_div(columns, run) * run;
  }

  bool packs_;
  Size n_;
  std::vector<Cut> cuts_;
  std::array<Size, 2> area_bytes_{};
  Size counters_ = 0;
};

/// The fewest blocks that need no more rounds than all SMs would. The rest start on the next band.
LaunchConfig update_config(const Job& job, Engine engine, Size order) {
  const Size runs =
      Triangle{static_cast<unsigned>(ceil_div(order, square_side)), run_width(engine)}.runs();
  const Size rounds = ceil_div(runs, job.device.properties().sm_count - knob("SPARE", 0));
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
      config.programmatic = runs_on_hopper(job_.device, engine_) && !knob("SERIAL", 0);
      return config;
    };
    const auto corner = [&](const Banding::Cut& cut) {
      return a.subview(cut.first * (job_.pitch + 1) * job_.real_bytes);
    };
    const auto band = [&](Size index) {
      return banding_.band(index, job_.pitch, workspace.data());
    };

    const Size threads = std::max(banding_.counters(), banding_.exponents());
    begin_.launch({.grid = ceil_div(threads, 128), .block = 128, .stream = stream}, a, job_.n,
                  job_.pitch, workspace.subview(banding_.counters_at()), banding_.counters(),
                  workspace.subview(banding_.exponents_at()), banding_.exponents());
    const auto& cuts = banding_.cuts();
    for (Size i = 0; i < cuts.size(); ++i) {
      if (i != 0 && update_) {
        update_->launch(following(update_config(job_, engine_, cuts[i].order)), corner(cuts[i - 1]),
                        band(i - 1), band(i));
      }
      auto config = following(panel_config(job_, engine_, cuts[i].tiles()));
      if (cuts[i].order <= knob("LONE", 0)) config.grid.x = std::min<long>(config.grid.x, 132);
      panel_.launch(config, corner(cuts[i]), band(i));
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

Plan plan_blocked(const Job& job, Engine engine, Size band_rows) {
  const Banding banding(job.n, engine, band_rows);
  const bool fits = banding.bytes() <= job.n * job.n * job.real_bytes / 2 + (Size{64} << 20U);
  const double cost = (engine == Engine::fma ? 10 : 1) + (band_rows == 1024 ? 0 : 1);
  return {fits ? cost : INFINITY, panel_config(job, engine, banding.cuts().front().tiles()),
          banding.bytes(), [=](const Module& module) -> Enqueue {
            return BlockedLauncher(module, job, engine, banding);
          }};
}

}  // namespace ptxrt::potrf

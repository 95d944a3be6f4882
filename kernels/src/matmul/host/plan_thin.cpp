// The host side of thin.cu.
#include <algorithm>
#include <bit>
#include <cmath>

#include "matmul/thin_layout.hpp"
#include "parts.hpp"
#include "support/format.hpp"

namespace ptxrt::gemm {
namespace {

/// How the blocks cover the long operand, if it is contiguous along K or across it.
struct Cover {
  Cover(const Job& job, bool along_depth)
      : layout{job.m >= job.n, line_lanes(job, along_depth)},
        blocks(ceil_div(std::max(job.m, job.n), Size{layout.line_lanes} * thin_lines_per_thread)),
        parts(job, job.m * job.n, ceil_div(steps(job), 4),
              [&](Size count) { return time_us(job, count); }) {}

  ThinLayout layout;
  Size blocks;
  Parts parts;

 private:
  /// Enough neighbours for whole sectors, and then as many as still leaves blocks for every SM.
  static unsigned line_lanes(const Job& job, bool along_depth) {
    const Size lanes_needed =
        std::bit_ceil(ceil_div(std::max(job.m, job.n), thin_lines_per_thread));
    const Size for_depth = std::clamp<Size>(std::bit_ceil(ceil_div(job.k, 8)), 1, thin_threads);
    const Size sector = std::min<Size>(32 / job.real_bytes, std::bit_ceil(job.k));
    const Size lanes = along_depth ? thin_threads / std::max(for_depth, sector)
                                   : std::max<Size>(thin_threads / for_depth, 32);
    return static_cast<unsigned>(std::min(lanes, lanes_needed));
  }

  [[nodiscard]] Size steps(const Job& job) const {
    return ceil_div(job.k, thin_threads / layout.line_lanes);
  }

  [[nodiscard]] double time_us(const Job& job, Size count) const {
    const double waiting = as_real(ceil_div(blocks * count, 2 * job.sms())) *
                           (1 + 0.2 * as_real(ceil_div(steps(job), count)));
    return launch_us + slowest({waiting, 0.9 * memory_us(job)});
  }
};

}  // namespace

Plan plan_thin(const Job& job, const Variant& variant) {
  const auto few = static_cast<Size>(variant["FEW"]);
  const std::array covers{Cover(job, false), Cover(job, true)};
  const auto config_of = [](const Cover& cover) {
    return LaunchConfig{.grid = {cover.blocks, cover.parts.count()}, .block = thin_threads};
  };
  const bool programmatic = job.device.has(Feature::programmatic_launch);
  const auto bind = [=](const Module& module) -> Enqueue {
    return [=, kernel = module.function("matmul"),
            sum = module.function("matmul_sum")](const Operands& o) {
      const Strides& strides = covers[0].layout.a_is_long ? o.problem.a : o.problem.b;
      const Cover& cover = covers[strides.depth == 1 ? 1 : 0];
      kernel.launch(o.on_stream(config_of(cover)), o.a, o.b, o.c, o.workspace, o.problem,
                    cover.layout);
      cover.parts.sum(sum, o, programmatic);
    };
  };
  const Cover& untransposed = covers[job.m >= job.n ? 1 : 0];
  const double estimate_us =
      untransposed.parts.estimate_us() + 0.3 * as_real(few - 1) * memory_us(job);
  return {support::format("{} thin", few), std::min(job.m, job.n) <= few ? estimate_us : INFINITY,
          config_of(untransposed),
          std::max(covers[0].parts.workspace_bytes(), covers[1].parts.workspace_bytes()), bind};
}

}  // namespace ptxrt::gemm

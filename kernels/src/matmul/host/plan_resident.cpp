// The host side of resident.cu.
#include <algorithm>
#include <cmath>

#include "matmul/split_layout.hpp"
#include "plan.hpp"
#include "ptxrt/tensor_map.hpp"

namespace ptxrt::gemm {
namespace {

using namespace split;

/// Whether the fed kernel takes a streamed operand whose stored rows are `pitch` floats apart.
bool can_feed(const Extent& extent, Size pitch) {
  constexpr Size coordinate_limit = Size{1} << 31U;
  constexpr Size pitch_limit = Size{1} << 38U;
  return extent.k != 0 && chunks_of(extent.k) <= fed_resident_chunks &&
         std::max(extent.m, extent.n) < coordinate_limit && pitch % 4 == 0 && pitch < pitch_limit;
}

class ResidentLauncher {
 public:
  ResidentLauncher(const Module& module, bool streams_a, LaunchConfig config)
      : direct_(module.function("matmul")),
        fed_(module.function("matmul_fed")),
        streams_a_(streams_a),
        config_(std::move(config)) {}

  void operator()(const Operands& o) const {
    const Problem& p = o.problem;
    const View<const std::byte>& streamed = streams_a_ ? o.a : o.b;
    const Size unit = streams_a_ ? p.a.depth : p.b.line;
    const Size pitch = streams_a_ ? p.a.line : p.b.depth;
    LaunchConfig config = o.on_stream(config_);
    if (unit != 1 || streamed.address() % 16 != 0 || !can_feed({p.m, p.n, p.k}, pitch))
      return direct_.launch(config, o.a, o.b, o.c, p);

    static_assert(strip_lines == chunk_depth);
    const TensorLayout layout{.extents = {streams_a_ ? p.k : p.n, streams_a_ ? p.m : p.k},
                              .box = {box_columns, strip_lines},
                              .pitches = {pitch},
                              .swizzle = Swizzle::bytes_128};
    config.block = fed_resident_threads;
    config.shared_bytes += strip_rings_bytes;
    const TensorMap map = make_tensor_map(streamed.as<const float>(), layout);
    fed_.launch(config, o.a, o.b, o.c, p, holding(map, streamed));
  }

 private:
  Function direct_;
  Function fed_;
  bool streams_a_;
  LaunchConfig config_;
};

}  // namespace

Plan plan_resident(const Job& job, const Variant& variant) {
  const bool streams_a = variant.text("STREAM") == "a";
  const Size chunks = chunks_of(job.k);
  const Size panels = ceil_div(streams_a ? job.n : job.m, panel_lines);
  const Size strip_pairs = ceil_div(streams_a ? job.m : job.n, Size{2} * strip_lines);
  const Size sharing = std::clamp<Size>(job.sms() / panels, 1, strip_pairs);
  const LaunchConfig config{
      .grid = {panels, sharing},
      .block = resident_threads,
      .shared_bytes = std::min<Size>(chunks, resident_chunks) * panel_bytes + resident_line_bytes};

  const bool fed_if_dense = can_feed(job, streams_a ? job.k : job.n);
  const double hold_us = 1.6 * as_real(chunks);
  const double pair_us = (2.6 + 1.4 * as_real(chunks)) * (fed_if_dense ? 0.86 : 1);
  const double block_us = hold_us + as_real(ceil_div(strip_pairs, sharing)) * pair_us;
  // Of two that seem alike, the one that streams the longer operand reads less.
  const double rereading_us = streams_a == (job.m > job.n) ? 0 : memory_us(job) / 4;
  const double estimate_us =
      launch_us + 2 + as_real(ceil_div(panels, job.sms())) * block_us + rereading_us;

  return {
      streams_a ? "resident B" : "resident A", chunks <= resident_chunks ? estimate_us : INFINITY,
      config, 0,
      [=](const Module& module) -> Enqueue { return ResidentLauncher(module, streams_a, config); }};
}

}  // namespace ptxrt::gemm

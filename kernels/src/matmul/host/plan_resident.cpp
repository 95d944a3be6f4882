// The host side of resident.cu.
#include <algorithm>
#include <cmath>

#include "matmul/split_layout.hpp"
#include "plan.hpp"

namespace ptxrt::gemm {

Plan plan_resident(const Job& job, const Variant& variant) {
  using namespace split;
  const bool streams_a = variant.text("STREAM") == "a";
  const Size chunks = ceil_div(job.k, chunk_depth);
  const Size panels = ceil_div(streams_a ? job.n : job.m, panel_lines);
  const Size strip_pairs = ceil_div(streams_a ? job.m : job.n, Size{2} * strip_lines);
  const Size sharing = std::clamp<Size>(job.sms() / panels, 1, strip_pairs);
  const LaunchConfig config{
      .grid = {panels, sharing},
      .block = resident_threads,
      .shared_bytes = std::min<Size>(chunks, resident_chunks) * panel_bytes + resident_line_bytes};

  const double hold_us = 1.6 * as_real(chunks);
  const double pair_us = 2.6 + 1.4 * as_real(chunks);
  const double block_us = hold_us + as_real(ceil_div(strip_pairs, sharing)) * pair_us;
  // Of two that seem alike, the one that streams the longer operand reads less.
  const double rereading_us = streams_a == (job.m > job.n) ? 0 : memory_us(job) / 4;
  const double estimate_us =
      launch_us + 2 + as_real(ceil_div(panels, job.sms())) * block_us + rereading_us;

  const auto bind = [config](const Module& module) -> Enqueue {
    return [config, kernel = module.function("matmul")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.problem);
    };
  };
  return {streams_a ? "resident B" : "resident A",
          chunks <= resident_chunks ? estimate_us : INFINITY, config, 0, bind};
}

}  // namespace ptxrt::gemm

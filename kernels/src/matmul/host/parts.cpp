#include "parts.hpp"

#include <algorithm>
#include <bit>

namespace ptxrt::gemm {

Parts::Parts(const Job& job, Size values_in_each, Size most,
             const std::function<double(Size)>& time_us)
    : part_bytes_(values_in_each * job.real_bytes), estimate_us_(time_us(1)) {
  most = std::min({most, 16 * job.sms(), job.workspace_limit / part_bytes_});
  for (Size count = 2; count <= most; count += 1 + count / 64) {
    const double total =
        time_us(count) + 2 + 0.005 * as_real(count) + memory_us(1.7 * as_real(count * part_bytes_));
    if (total >= estimate_us_) continue;
    estimate_us_ = total;
    count_ = count;
  }
}

void Parts::sum(const Function& kernel, const Operands& operands, bool programmatic) const {
  if (count_ == 1) return;
  // A small C leaves threads to share each element's parts.
  constexpr Size threads = 256;
  constexpr Size busy_threads = 1U << 17U;
  const Size elements = operands.problem.m * operands.problem.n;
  const Size rows = std::bit_floor(std::clamp<Size>(std::min(count_ / 2, busy_threads / elements),
                                                    1, threads / std::min<Size>(elements, 8)));
  kernel.launch({.grid = ceil_div(elements, threads / rows),
                 .block = {threads / rows, rows},
                 .stream = operands.stream,
                 .programmatic = programmatic},
                operands.workspace, count_, operands.c, operands.problem);
}

}  // namespace ptxrt::gemm

// The host side of single_block.cu and per_column.cu.
#include "plan.hpp"

namespace ptxrt::potrf {

Plan plan_single_block(const Job& job) {
  const auto bind = [job](const Module& module) -> Enqueue {
    return [job, kernel = module.function("cholesky")](const auto& a, const auto& /*workspace*/,
                                                       const Stream& stream) {
      kernel.launch({.block = 512, .stream = stream}, a, job.n, job.pitch);
    };
  };
  return {1, {.block = 512}, 0, bind};
}

Plan plan_per_column(const Job& job) {
  const auto covering = [](Size side, const Stream& stream) {
    return LaunchConfig{
        .grid = {ceil_div(side, 32), ceil_div(side, 8)}, .block = {32, 8}, .stream = stream};
  };
  const auto bind = [=](const Module& module) -> Enqueue {
    return [=, scale = module.function("cholesky_scale"), update = module.function("cholesky")](
               const auto& a, const auto& /*workspace*/, const Stream& stream) {
      for (Size k = 0; k < job.n; ++k) {
        scale.launch({.block = 1024, .stream = stream}, a, job.n, job.pitch, k);
        if (k + 1 < job.n) update.launch(covering(job.n - k - 1, stream), a, job.n, job.pitch, k);
      }
    };
  };
  return {1, covering(job.n, {}), 0, bind};
}

}  // namespace ptxrt::potrf

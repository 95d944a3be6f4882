// Plans per_column.cu.
#include "plan.hpp"

namespace ptxrt::ops::potrf {

Plan plan_per_column(const CholeskyDesc& desc, const DeviceModel& /*device*/,
                     const Variant& /*variant*/) {
  const auto covering = [](Size side, const Stream& stream) {
    return LaunchConfig{
        .grid = {ceil_div(side, 32), ceil_div(side, 8)}, .block = {32, 8}, .stream = stream};
  };
  const auto bind = [=](const Module& module) -> Launcher {
    return [=, scale = module.function("cholesky_scale"), update = module.function("cholesky")](
               const auto& a, const auto& /*workspace*/, const Stream& stream) {
      for (Size k = 0; k < desc.n; ++k) {
        scale.launch({.block = 1024, .stream = stream}, a, desc.n, desc.lda, k);
        if (k + 1 < desc.n) update.launch(covering(desc.n - k - 1, stream), a, desc.n, desc.lda, k);
      }
    };
  };
  return {.cost = 1, .config = covering(desc.n, {}), .workspace = {}, .bind = bind};
}

}  // namespace ptxrt::ops::potrf

// Plans single_block.cu.
#include "plan.hpp"

namespace ptxrt::ops::potrf {

Plan plan_single_block(const CholeskyDesc& desc, const DeviceModel& /*device*/,
                       const Variant& /*variant*/) {
  const auto bind = [desc](const Module& module) -> Launcher {
    return [desc, kernel = module.function("cholesky")](const auto& a, const auto& /*workspace*/,
                                                        const Stream& stream) {
      kernel.launch({.block = 512, .stream = stream}, a, desc.n, desc.lda);
    };
  };
  return {.cost = 1, .config = {.block = 512}, .workspace = {}, .bind = bind};
}

}  // namespace ptxrt::ops::potrf

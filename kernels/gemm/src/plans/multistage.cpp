// Plans a kernel with the interface of multistage_kernel.cuh: a block for each tile and split-K
// slice.
#include "split_k.hpp"
#include "tile_model.hpp"

namespace ptxrt::ops::gemm {

Plan plan_multistage(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const TileModel model(desc, device, variant);
  const TileShape& shape = model.shape();
  const SplitK split_k(desc, device, desc.outputs(), model.k_tiles(), [&](Size slices) {
    return device.timings.launch_us + model.time_us(model.tiles(), slices);
  });
  const LaunchConfig config{.grid = {model.tiles(), split_k.slices()},
                            .block = shape.threads(),
                            .shared_bytes = static_cast<Size>(shape.shared_bytes())};
  const bool programmatic = kernel_of(variant).has_sm_90_code && device.has_programmatic_launch;
  const TileOrder order(ceil_div(desc.m, shape.rows), ceil_div(desc.n, shape.columns),
                        shape.group_rows());
  const Size slice_k = split_k.slice_k(shape.tile_k);
  const auto bind = [=](const Module& module) -> Launcher {
    return [=, kernel = module.function("matmul"),
            reduction = module.function("matmul_sum")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.workspace, o.params, order, slice_k);
      split_k.reduce(reduction, o, programmatic);
    };
  };
  return {model.name(), split_k.estimate_us(), config, split_k.workspace(), bind};
}

}  // namespace ptxrt::ops::gemm

// Plans persistent_kernel.cuh, which applies split-K only to the tiles of the last wave.
#include "device/last_wave.hpp"
#include "split_k.hpp"
#include "tile_model.hpp"

namespace ptxrt::ops::gemm {

Plan plan_persistent(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const TileModel model(desc, device, variant);
  const TileShape& shape = model.shape();
  const Size tiles = model.tiles();
  const Size last_tiles = (tiles - 1) % device.sm_count + 1;
  const Size last_values = last_tiles * shape.rows * shape.columns;
  const SplitK split_k(desc, device, last_values, model.k_tiles(), [&](Size slices) {
    return device.timings.launch_us +
           (slices == 1 ? model.time_us(tiles, 1)
                        : model.time_us(tiles - last_tiles, 1) + model.time_us(last_tiles, slices));
  });
  const Size split_k_tiles = split_k.slices() == 1 ? 0 : last_tiles;
  const LastWave last_wave{.first_tile = static_cast<unsigned>(tiles - split_k_tiles),
                           .tiles = static_cast<unsigned>(split_k_tiles),
                           .slices = static_cast<unsigned>(split_k.slices())};
  const LaunchConfig config{
      .grid = std::min(last_wave.first_tile + split_k_tiles * last_wave.slices,
                       device.sm_count * shape.blocks_per_sm),
      .block = shape.threads() + producer_threads,
      .shared_bytes = static_cast<Size>(shape.shared_bytes())};
  const LaunchConfig reducing{.grid = last_values / 256, .block = 256, .programmatic = true};
  const auto bind = [=](const Module& module) -> Launcher {
    return [=, kernel = module.function("matmul"),
            reduction = module.function("matmul_sum")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.workspace, o.params, last_wave);
      if (last_wave.tiles != 0)
        reduction.launch(o.on_stream(reducing), o.workspace, o.c, o.params, last_wave);
    };
  };
  return {model.name(), split_k.estimate_us(), config, split_k.workspace(), bind};
}

}  // namespace ptxrt::ops::gemm

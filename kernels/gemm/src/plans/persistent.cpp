// Plans persistent_kernel.cuh.
#include "last_wave.hpp"
#include "tile_model.hpp"

namespace ptxrt::ops::gemm {

Plan plan_persistent(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const TileModel model(desc, device, variant);
  const TileShape& shape = model.shape();
  const TileGrid grid{Size(shape.rows), Size(shape.columns), Size(shape.tile_k),
                      Size(shape.group_rows())};
  const LastWave last_wave(desc, device, grid, SIZE_MAX,
                           [&](Size tiles, Size slices) { return model.time_us(tiles, slices); });
  const LaunchConfig config{
      .grid = std::min<Size>(last_wave.schedule().jobs(), device.sm_count * shape.blocks_per_sm),
      .block = shape.threads() + producer_threads,
      .shared_bytes = static_cast<Size>(shape.shared_bytes())};
  return {model.name(), last_wave.estimate_us(), config, last_wave.workspace(),
          last_wave.bind_persistent(config)};
}

}  // namespace ptxrt::ops::gemm

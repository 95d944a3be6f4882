// Plans persistent_kernel.cuh.
#include "persistent_tiles.hpp"

namespace ptxrt::ops::gemm {

Plan plan_persistent(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const TileModel model(desc, device, variant);
  const PersistentTiles tiles(desc, device, model, model.shape().shared_bytes());
  return {model.name(), tiles.last_wave.estimate_us(), tiles.config, tiles.last_wave.workspace(),
          [tiles](const Module& module) {
            return PersistentKernel(module, tiles.config, tiles.last_wave);
          }};
}

}  // namespace ptxrt::ops::gemm

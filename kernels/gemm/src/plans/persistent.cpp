// Plans persistent_kernel.cuh.
#include "persistent_tiles.hpp"

namespace ptxrt::ops::gemm {

Plan plan_persistent(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const TileModel model(desc, device, variant);
  const auto [last_wave, config] =
      PersistentTiles(desc, device, model, model.shape().shared_bytes());
  return {model.name(), last_wave.estimate_us(), config, last_wave.workspace(),
          last_wave.bind_persistent(config)};
}

}  // namespace ptxrt::ops::gemm

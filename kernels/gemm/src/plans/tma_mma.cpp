// Plans tma_mma.cu.
#include "persistent_tiles.hpp"
#include "tile_maps.hpp"

namespace ptxrt::ops::gemm {

Plan plan_tma_mma(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const TileModel model(desc, device, variant, true);
  const PersistentTiles tiles(desc, device, model, tma_shared_bytes(model.shape()));
  const auto bind = [tiles, shape = model.shape()](const Module& module) -> Launcher {
    return [shape,
            kernel = PersistentKernel(module, tiles.config, tiles.last_wave)](const Operands& o) {
      const TileMaps maps(o, shape);
      kernel(o, maps.a, maps.b, maps.mapped);
    };
  };
  return {model.name(), tiles.last_wave.estimate_us(), tiles.config, tiles.last_wave.workspace(),
          bind};
}

}  // namespace ptxrt::ops::gemm

// Plans overlapped.cu.
#include "device/split/pack_order.hpp"
#include "packed_product.hpp"
#include "split_jobs.hpp"

namespace ptxrt::ops::gemm {
namespace {

constexpr TileGrid overlapped_grid{split::packed_rows, split::packed_rows, split::chunk_k, 16};

/// The counters of a PackQueue.
Size counters_of(const PackedProduct& packed) { return 1 + packed.tiles(); }

/// What a converter warpgroup loses on a tile of A or B, on average, by loading single floats.
double scalar_loads_us(const GemmDesc& desc, const DeviceModel& device) {
  const auto has_vectors = [](Size row_length, Size rows) {
    return rows >= split::packed_rows && is_whole_vectors(row_length);
  };
  const double operands = (has_vectors(desc.a_row_length(), desc.m) ? 0 : 1) +
                          (has_vectors(desc.b_row_length(), desc.n) ? 0 : 1);
  return operands / 2 * device.timings.fp16_scalar_loads_us;
}

/// The time of some waves of jobs, and of the packing that they are the first to need.
class WaveModel {
 public:
  WaveModel(const GemmDesc& desc, const DeviceModel& device, const PackedProduct& packed)
      : desc_(desc),
        device_(device),
        packed_(packed),
        schedule_(overlapped_grid.unsliced(desc.extent(), desc.batch)) {}

  /// The time of the schedule's first `tiles` if they are whole, or of its last if they are sliced.
  [[nodiscard]] double time_us(Size tiles, Size slices) const {
    if (slices != 1) return waves_us(schedule_.whole_tiles - tiles, schedule_.whole_tiles, slices);
    const Size first_wave = std::min(tiles, device_.sm_count);
    return waves_us(0, first_wave, 1) + waves_us(first_wave, tiles, 1);
  }

 private:
  [[nodiscard]] double panels_used_by(Size tiles) const {
    const split::PackOrder order{schedule_, packed_.a, packed_.b, 0, 0};
    return order.used_by(static_cast<unsigned>(tiles)).total();
  }

  [[nodiscard]] double waves_us(Size first_tile, Size end_tile, Size slices) const {
    const Timings& timings = device_.timings;
    const Size tiles = end_tile - first_tile;
    const double packed_tiles =
        (panels_used_by(end_tile) - panels_used_by(first_tile)) * to_double(packed_.chunks);
    const double block_tiles = packed_tiles / to_double(device_.sm_count);
    const double job_us =
        to_double(ceil_div(packed_.chunks, slices)) * timings.fp16_overlapped_chunk_us +
        timings.fp16_epilogue_us;
    const double bytes =
        timings.fp16_overlapped_traffic * packed_tiles * split::packed_tile_bytes +
        to_double(tiles) / schedule_.whole_tiles * to_double(desc_.outputs() * sizeof(float));
    return overlapped_us(
        {to_double(ceil_div(tiles * slices, device_.sm_count)) * job_us +
             block_tiles * timings.fp16_overlapped_stall_us,
         block_tiles * (timings.fp16_overlapped_tile_us + scalar_loads_us(desc_, device_)),
         device_.memory_us(bytes)});
  }

  const GemmDesc& desc_;
  const DeviceModel& device_;
  const PackedProduct& packed_;
  TileSchedule schedule_;
};

/// The workspace holds the split-K partials, the scaled tiles, and then the counters.
Launcher overlapped_launcher(const Module& module, LaunchConfig config, const LastWave& last_wave,
                             const PackedProduct& packed, unsigned wave_jobs) {
  config.programmatic = true;
  return [=, reset = module.function("matmul_reset"),
          kernel = PersistentKernel(module, config, last_wave)](const Operands& o) {
    constexpr Size reset_threads = 256;
    const View<std::byte> memory = o.workspace.subview(last_wave.workspace().bytes);
    const View<unsigned> counters =
        memory.subview(packed.bytes(), counters_of(packed) * sizeof(unsigned)).as<unsigned>();
    reset.launch(
        o.on_stream({.grid = ceil_div(counters.size(), reset_threads), .block = reset_threads}),
        counters, static_cast<unsigned>(counters.size()));

    PackedProduct placed = packed;
    placed.place_at(memory.data());
    kernel(o, split::PackQueue{placed.a, placed.b, counters.data(), wave_jobs});
  };
}

}  // namespace

Plan plan_overlapped(const GemmDesc& desc, const DeviceModel& device, const Variant& /*variant*/) {
  const PackedProduct packed({desc.extent(), desc.batch}, split::packed_rows, desc.a_is_shared,
                             desc.b_is_shared);
  const Size queue_bytes = packed.bytes() + counters_of(packed) * sizeof(unsigned);
  const bool fits = queue_bytes <= desc.workspace_limit;

  // Split-K is only for a single product, so that a batch takes two launches.
  GemmDesc rest = desc;
  rest.workspace_limit -= std::min(desc.workspace_limit, queue_bytes);
  const WaveModel model(desc, device, packed);
  const LastWave last_wave(rest, device, overlapped_grid, desc.batch == 1 ? SIZE_MAX : 1,
                           [&](Size tiles, Size slices) { return model.time_us(tiles, slices); });

  LaunchConfig config = persistent_split_config(last_wave.schedule(), device.sm_count,
                                                Size{split::converter_threads} + producer_threads);
  config.grid = std::max<Size>(config.grid.x, std::min(device.sm_count, packed.tiles()));
  return {"overlapped",
          fits ? device.timings.fp16_overlapped_start_us + last_wave.estimate_us() : INFINITY,
          config,
          {last_wave.workspace().bytes + queue_bytes},
          [=, sms = static_cast<unsigned>(device.sm_count)](const Module& module) {
            return overlapped_launcher(module, config, last_wave, packed, sms);
          }};
}

}  // namespace ptxrt::ops::gemm

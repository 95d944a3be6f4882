// Plans fused.cu, with or without clusters.
#include "split_jobs.hpp"

namespace ptxrt::ops::gemm {
namespace {

using split::cluster_side;
using split::packed_rows;

constexpr Size converters = Size{2} * split::converter_threads;

SplitJobModel fused_model(const GemmDesc& desc, const DeviceModel& device, double chunk_us) {
  const Timings& timings = device.timings;
  return {chunk_us, timings.fp16_fused_epilogue_us,
          timings.fp16_fused_traffic * operand_memory_us(desc, device)};
}

Plan plan_lone_blocks(const GemmDesc& desc, const DeviceModel& device) {
  const Timings& timings = device.timings;
  const LastWave last_wave =
      fused_model(desc, device, timings.fp16_fused_chunk_us)
          .schedule(desc, device, {packed_rows, packed_rows, split::chunk_k, 12}, SIZE_MAX);
  const LaunchConfig config =
      persistent_split_config(last_wave.schedule(), device.sm_count, converters);
  return {"fused", timings.fp16_fused_start_us + last_wave.estimate_us(), config,
          last_wave.workspace(), last_wave.bind_persistent(config)};
}

/// With C padded to whole squares and groups of two rows, every four jobs are a square of tiles.
Plan plan_clusters(const GemmDesc& desc, const DeviceModel& device) {
  constexpr Size cluster_blocks = Size{cluster_side} * cluster_side;
  constexpr Size square_side = Size{cluster_side} * packed_rows;
  GemmDesc padded = desc;
  for (Size* side : {&padded.m, &padded.n}) *side = ceil_div(*side, square_side) * square_side;
  DeviceModel usable = device;
  usable.sm_count = device.sm_count / cluster_blocks * cluster_blocks;

  const Timings& timings = device.timings;
  const LastWave jobs =
      fused_model(desc, device, timings.fp16_clustered_chunk_us)
          .schedule(padded, usable, {packed_rows, packed_rows, split::chunk_k, cluster_side}, 1);
  const auto config_for = [schedule = jobs.schedule()](Size blocks) {
    LaunchConfig config = persistent_split_config(schedule, blocks, converters);
    config.cluster = cluster_blocks;
    return config;
  };
  const LaunchConfig config = config_for(usable.sm_count);

  // A cluster lies within one GPC, so how many fit at once differs from chip to chip.
  const auto bind = [=](const Module& module) {
    const Size resident = module.function("matmul").max_resident_blocks(config);
    return jobs.bind_persistent(config_for(std::max(resident, cluster_blocks)))(module);
  };
  return {"fused 2x2", timings.fp16_clustered_start_us + jobs.estimate_us(), config, {}, bind};
}

}  // namespace

Plan plan_fused(const GemmDesc& desc, const DeviceModel& device, const Variant& /*variant*/) {
  Plan lone = plan_lone_blocks(desc, device);
  if (std::min(desc.m, desc.n) <= packed_rows ||
      device.sm_count < Size{cluster_side} * cluster_side)
    return lone;
  Plan clustered = plan_clusters(desc, device);
  return clustered.cost < lone.cost ? std::move(clustered) : std::move(lone);
}

}  // namespace ptxrt::ops::gemm

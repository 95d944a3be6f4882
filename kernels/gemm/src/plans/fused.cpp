// Plans fused.cu.
#include "split_jobs.hpp"

namespace ptxrt::ops::gemm {

Plan plan_fused(const GemmDesc& desc, const DeviceModel& device, const Variant& /*variant*/) {
  const Timings& timings = device.timings;
  const SplitJobModel model{
      timings.fp16_fused_chunk_us + shifted_lines_us(desc.a_row_length(), device) +
          shifted_lines_us(desc.b_row_length(), device),
      timings.fp16_fused_epilogue_us, timings.fp16_fused_traffic * operand_memory_us(desc, device)};
  const LastWave last_wave = model.schedule(
      desc, device, {split::packed_rows, split::packed_rows, split::chunk_k, 12}, SIZE_MAX);

  // The fewest blocks for this number of waves, since they compete for memory.
  const Size jobs = last_wave.schedule().jobs();
  const Size blocks = last_wave.schedule().slices != 0
                          ? device.sm_count
                          : ceil_div(jobs, ceil_div(jobs, device.sm_count));
  const LaunchConfig config =
      persistent_split_config(last_wave.schedule(), blocks, 2 * Size{producer_threads});
  return {"fused", timings.fp16_fused_start_us + last_wave.estimate_us(), config,
          last_wave.workspace(),
          [=](const Module& module) { return PersistentKernel(module, config, last_wave); }};
}

}  // namespace ptxrt::ops::gemm

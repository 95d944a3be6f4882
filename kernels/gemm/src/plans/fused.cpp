// Plans fused.cu.
#include "split_jobs.hpp"

namespace ptxrt::ops::gemm {

Plan plan_fused(const GemmDesc& desc, const DeviceModel& device, const Variant& /*variant*/) {
  const Timings& timings = device.timings;
  const SplitJobModel model{timings.fp16_fused_chunk_us, timings.fp16_fused_epilogue_us,
                            timings.fp16_fused_traffic * operand_memory_us(desc, device)};
  const LastWave last_wave = model.schedule(
      desc, device, {split::packed_rows, split::packed_rows, split::chunk_k, 12}, SIZE_MAX);
  const LaunchConfig config = persistent_split_config(last_wave.schedule(), device.sm_count,
                                                      Size{2} * split::converter_threads);
  return {"fused", timings.fp16_fused_start_us + last_wave.estimate_us(), config,
          last_wave.workspace(), last_wave.bind_persistent(config)};
}

}  // namespace ptxrt::ops::gemm

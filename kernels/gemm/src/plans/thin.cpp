// Plans thin.cu.
#include <bit>

#include "device/thin_layout.hpp"
#include "split_k.hpp"
#include "support/format.hpp"

namespace ptxrt::ops::gemm {
namespace {

/// Puts enough adjacent threads along the contiguous dimension to read whole sectors, and otherwise
/// gives K as many threads as it can use.
ThinLayout thin_layout(const GemmDesc& desc) {
  const bool a_is_long = desc.m >= desc.n;
  const bool k_major = (a_is_long ? desc.a_strides() : desc.b_strides()).k == 1;
  const Size max_useful = std::bit_ceil(ceil_div(std::max(desc.m, desc.n), thin_rows_per_thread));
  const Size k_threads = std::clamp<Size>(std::bit_ceil(ceil_div(desc.k, 8)), 1, thin_threads);
  const Size sector = std::min<Size>(32 / size_of(desc.type), std::bit_ceil(desc.k));
  const Size mn_threads = k_major ? thin_threads / std::max(k_threads, sector)
                                  : std::max<Size>(thin_threads / k_threads, 32);
  const Size used = std::min(mn_threads, max_useful);
  return {a_is_long, static_cast<unsigned>(used),
          static_cast<unsigned>(ceil_div(std::max(desc.m, desc.n), used * thin_rows_per_thread))};
}

}  // namespace

Plan plan_thin(const GemmDesc& desc, const DeviceModel& device, const Variant& variant) {
  const Timings& timings = device.timings;
  const auto few = static_cast<Size>(variant["FEW"]);
  const ThinLayout layout = thin_layout(desc);
  const Size blocks = desc.batch * layout.blocks;
  const Size k_threads = thin_threads / layout.mn_threads;
  const Size steps = ceil_div(desc.k, k_threads);
  const Size wave_blocks = thin_blocks_per_sm(few * size_of(desc.type)) * device.sm_count;
  const double memory_us = operand_memory_us(desc, device);
  const SplitK split_k(desc, device, desc.outputs(), ceil_div(steps, 4), [&](Size slices) {
    const double latency_us =
        to_double(ceil_div(blocks * slices, wave_blocks)) *
        (timings.thin_wave_us + timings.thin_step_us * to_double(ceil_div(steps, slices)));
    return timings.launch_us + overlapped_us({latency_us, timings.thin_traffic * memory_us});
  });
  const double estimate_us =
      split_k.estimate_us() + timings.thin_extra_vector_traffic * to_double(few - 1) * memory_us;

  const LaunchConfig config{.grid = {blocks, split_k.slices()}, .block = thin_threads};
  const bool programmatic = device.has_programmatic_launch;
  const Size slice_k = split_k.slice_k(k_threads);
  const auto bind = [=](const Module& module) -> Launcher {
    return [=, kernel = module.function("matmul"),
            reduction = module.function("matmul_sum")](const Operands& o) {
      kernel.launch(o.on_stream(config), o.a, o.b, o.c, o.workspace, o.params, layout, slice_k);
      split_k.reduce(reduction, o, programmatic);
    };
  };
  return {support::format("{} thin", few), std::min(desc.m, desc.n) <= few ? estimate_us : INFINITY,
          config, split_k.workspace(), bind};
}

}  // namespace ptxrt::ops::gemm

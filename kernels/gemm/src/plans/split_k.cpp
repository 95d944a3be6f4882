#include "split_k.hpp"

#include <bit>

namespace ptxrt::ops::gemm {

SplitK::SplitK(const GemmDesc& desc, const DeviceModel& device, Size partial_values,
               Size max_slices, const std::function<double(Size)>& time_us)
    : k_(desc.k), partial_bytes_(partial_values * size_of(desc.type)), estimate_us_(time_us(1)) {
  const Timings& timings = device.timings;
  max_slices = std::min({max_slices, 16 * device.sm_count, desc.workspace_limit / partial_bytes_});
  for (Size slices = 2; slices <= max_slices; slices += 1 + slices / 64) {
    const double total_us =
        time_us(slices) + timings.split_k_reduce_us + timings.split_k_slice_us * to_double(slices) +
        device.memory_us(timings.split_k_traffic * to_double(slices * partial_bytes_));
    if (total_us >= estimate_us_) continue;
    estimate_us_ = total_us;
    slices_ = slices;
  }
}

void SplitK::reduce(const Function& kernel, const Operands& operands, bool programmatic) const {
  if (slices_ == 1) return;
  // Where C is too small to fill the device, several rows of threads share each element's slices.
  constexpr Size threads = 256;
  constexpr Size threads_to_fill_device = 1U << 17U;
  const Size elements = operands.params.batch.count * operands.params.m * operands.params.n;
  const Size rows =
      std::bit_floor(std::clamp<Size>(std::min(slices_ / 2, threads_to_fill_device / elements), 1,
                                      threads / std::min<Size>(elements, 8)));
  kernel.launch({.grid = ceil_div(elements, threads / rows),
                 .block = {threads / rows, rows},
                 .stream = operands.stream,
                 .programmatic = programmatic},
                operands.workspace, slices_, operands.c, operands.params);
}

}  // namespace ptxrt::ops::gemm

#include "fit.hpp"

#include <cstddef>

#include "plans/tile_model.hpp"

namespace ptxrt::ops::gemm {
namespace {

using support::format;

struct Coefficient {
  std::string_view name;
  double Timings::*member;
};

constexpr auto coefficients = std::to_array<Coefficient>({
    {"launch_us", &Timings::launch_us},
    {"memory_bytes_per_us", &Timings::memory_bytes_per_us},
    {"split_k_reduce_us", &Timings::split_k_reduce_us},
    {"split_k_slice_us", &Timings::split_k_slice_us},
    {"split_k_traffic", &Timings::split_k_traffic},
    {"tile_prologue_us", &Timings::tile_prologue_us},
    {"tile_epilogue_us_per_byte", &Timings::tile_epilogue_us_per_byte},
    {"tile_epilogue_latency_factor", &Timings::tile_epilogue_latency_factor},
    {"tile_ragged_factor", &Timings::tile_ragged_factor},
    {"tile_padding_factor", &Timings::tile_padding_factor},
    {"tile_unaligned_load_ns_per_byte", &Timings::tile_unaligned_load_ns_per_byte},
    {"tile_copied_load_ns_per_byte", &Timings::tile_copied_load_ns_per_byte},
    {"tile_transposed_load_ns_per_byte", &Timings::tile_transposed_load_ns_per_byte},
    {"tile_scalar_store_factor", &Timings::tile_scalar_store_factor},
    {"tile_row_store_factor", &Timings::tile_row_store_factor},
    {"tile_split_sector_store_factor", &Timings::tile_split_sector_store_factor},
    {"tile_shared_sector_traffic", &Timings::tile_shared_sector_traffic},
    {"tile_reread_traffic", &Timings::tile_reread_traffic},
    {"tile_tma_box_ns", &Timings::tile_tma_box_ns},
    {"tile_default_flops_per_ns", &Timings::tile_default_flops_per_ns},
    {"thin_wave_us", &Timings::thin_wave_us},
    {"thin_step_us", &Timings::thin_step_us},
    {"thin_traffic", &Timings::thin_traffic},
    {"thin_extra_vector_traffic", &Timings::thin_extra_vector_traffic},
    {"fp16_narrow_start_us", &Timings::fp16_narrow_start_us},
    {"fp16_wide_start_us", &Timings::fp16_wide_start_us},
    {"fp16_portable_start_us", &Timings::fp16_portable_start_us},
    {"fp16_fused_start_us", &Timings::fp16_fused_start_us},
    {"fp16_overlapped_start_us", &Timings::fp16_overlapped_start_us},
    {"fp16_resident_start_us", &Timings::fp16_resident_start_us},
    {"fp16_streamed_start_us", &Timings::fp16_streamed_start_us},
    {"fp16_narrow_chunk_us", &Timings::fp16_narrow_chunk_us},
    {"fp16_wide_chunk_us", &Timings::fp16_wide_chunk_us},
    {"fp16_portable_chunk_us", &Timings::fp16_portable_chunk_us},
    {"fp16_fused_chunk_us", &Timings::fp16_fused_chunk_us},
    {"fp16_overlapped_chunk_us", &Timings::fp16_overlapped_chunk_us},
    {"fp16_overlapped_tile_us", &Timings::fp16_overlapped_tile_us},
    {"fp16_overlapped_stall_us", &Timings::fp16_overlapped_stall_us},
    {"fp16_scalar_loads_us", &Timings::fp16_scalar_loads_us},
    {"fp16_shifted_lines_us", &Timings::fp16_shifted_lines_us},
    {"fp16_resident_chunk_us", &Timings::fp16_resident_chunk_us},
    {"fp16_resident_copied_chunk_us", &Timings::fp16_resident_copied_chunk_us},
    {"fp16_resident_convert_us", &Timings::fp16_resident_convert_us},
    {"fp16_streamed_chunk_us", &Timings::fp16_streamed_chunk_us},
    {"fp16_epilogue_us", &Timings::fp16_epilogue_us},
    {"fp16_portable_epilogue_us", &Timings::fp16_portable_epilogue_us},
    {"fp16_fused_epilogue_us", &Timings::fp16_fused_epilogue_us},
    {"fp16_resident_epilogue_us", &Timings::fp16_resident_epilogue_us},
    {"fp16_streamed_epilogue_us", &Timings::fp16_streamed_epilogue_us},
    {"fp16_transposed_epilogue_us", &Timings::fp16_transposed_epilogue_us},
    {"fp16_pack_traffic", &Timings::fp16_pack_traffic},
    {"fp16_mainloop_traffic", &Timings::fp16_mainloop_traffic},
    {"fp16_fused_traffic", &Timings::fp16_fused_traffic},
    {"fp16_overlapped_traffic", &Timings::fp16_overlapped_traffic},
    {"fp16_streamed_traffic", &Timings::fp16_streamed_traffic},
});
static_assert(offsetof(Timings, tiles) == coefficients.size() * sizeof(double),
              "list every member of Timings here");

double estimate_us(const DeviceModel& model, const Sample& sample) {
  return kernel_of(sample.variant).plan(sample.desc, model, sample.variant).cost;
}

double squared_log_error(const DeviceModel& model, const Sample& sample) {
  const double error = std::log(estimate_us(model, sample) / sample.measured_us);
  return error * error;
}

/// Gives each measured variant that has a TileShape its own timing, in place of the default rate.
void list_tiles(DeviceModel& model, std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    if (kernel_of(sample.variant).tiles == nullptr) continue;
    const TileTiming timing = TileModel(sample.desc, model, sample.variant).timing();
    if (std::ranges::count(model.timings.tiles, timing) == 0) model.timings.tiles.push_back(timing);
  }
}

/// One number of a model that is being fitted.
class Parameter {
 public:
  /// `value` is a member of `model`.
  Parameter(DeviceModel& model, double& value, std::span<const Sample> samples)
      : model_(&model), value_(&value), start_(value) {
    for (const Sample& sample : samples) {
      const double before = estimate_us(model, sample);
      value = 2 * start_;
      if (estimate_us(model, sample) != before) dependents_.push_back(&sample);
      value = start_;
    }
  }

  /// Multiplies or divides the value by `step` if that lowers the loss, and says whether it did.
  bool improve(double step) {
    const double old_value = *value_;
    const double old_loss = loss();
    for (const double factor : {step, 1 / step}) {
      *value_ = old_value * factor;
      if (loss() < old_loss) return true;
    }
    *value_ = old_value;
    return false;
  }

 private:
  /// A small penalty on moving keeps a value that the samples hardly determine near its start.
  [[nodiscard]] double loss() const {
    const double moved = std::log(*value_ / start_);
    double sum = 0.02 * moved * moved;
    for (const Sample* sample : dependents_) sum += squared_log_error(*model_, *sample);
    return sum;
  }

  const DeviceModel* model_;
  double* value_;
  double start_;
  std::vector<const Sample*> dependents_;
};

}  // namespace

double rms_log_error(const DeviceModel& model, std::span<const Sample> samples) {
  double sum = 0;
  for (const Sample& sample : samples) sum += squared_log_error(model, sample);
  return std::sqrt(sum / to_double(samples.size()));
}

Timings fit_timings(DeviceModel model, std::span<const Sample> samples) {
  list_tiles(model, samples);
  std::vector<Parameter> parameters;
  for (const Coefficient& coefficient : coefficients)
    parameters.emplace_back(model, model.timings.*coefficient.member, samples);
  for (TileTiming& tile : model.timings.tiles) {
    for (double* value : {&tile.throughput_ns, &tile.latency_ns, &tile.load_factor})
      parameters.emplace_back(model, *value, samples);
  }

  constexpr int max_sweeps = 12;
  for (const double step : {1.2, 1.07, 1.02}) {
    bool improved = true;
    for (int sweep = 0; improved && sweep < max_sweeps; ++sweep) {
      improved = false;
      for (Parameter& parameter : parameters) improved |= parameter.improve(step);
    }
  }
  return model.timings;
}

std::string to_source(const Timings& timings) {
  std::string text = "// The members of a Timings, in the form that ptxrt-fit-model prints.\n";
  for (const auto& [name, member] : coefficients)
    text += format(".{} = {:.3g},\n", name, timings.*member);
  text += ".tiles = {\n";
  for (const TileTiming& tile : timings.tiles) {
    text += format(
        "    {{.kernel = \"{}\", .type = DataType::{}, .rows = {}, .columns = {}, "
        ".throughput_ns = {:.0f}, .latency_ns = {:.0f}, .load_factor = {:.3g}}},\n",
        tile.kernel, name_of(tile.type), tile.rows, tile.columns, tile.throughput_ns,
        tile.latency_ns, tile.load_factor);
  }
  return text + "},\n";
}

}  // namespace ptxrt::ops::gemm

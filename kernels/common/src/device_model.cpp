#include "common/device_model.hpp"

#include <algorithm>

namespace ptxrt::ops {
namespace {

/// From NVIDIA's data sheets for one common card of each architecture. The FP16 rate is that of
/// dense products with FP32 sums.
struct Generation {
  int arch;
  CardRates rates;
};

constexpr CardRates h100_rates{1.98, 3350.0 / 132, {128, 64, 2048, 1024, 128}};

constexpr auto generations = std::to_array<Generation>({
    {70, {1.53, 900.0 / 80, {64, 32, 512, 0, 0}}},           // V100
    {75, {1.59, 320.0 / 40, {64, 2, 512, 0, 0}}},            // T4
    {80, {1.41, 2039.0 / 108, {64, 32, 1024, 512, 64}}},     // A100
    {86, {1.74, 696.0 / 84, {128, 2, 512, 256, 2}}},         // A40
    {87, {1.30, 205.0 / 16, {128, 2, 1024, 512, 2}}},        // Orin
    {89, {2.52, 864.0 / 142, {128, 2, 512, 256, 2}}},        // L40S
    {90, h100_rates},                                        // H100
    {100, {1.97, 8000.0 / 148, {128, 64, 4096, 2048, 64}}},  // B200
    {103, {1.97, 8000.0 / 160, {128, 2, 4096, 2048, 2}}},    // B300
    {120, {2.62, 1792.0 / 188, {128, 2, 512, 256, 2}}},      // RTX PRO 6000
});

/// An architecture that the table lacks gets the rates of the one before it.
CardRates rates_of(const Device& device) {
  CardRates rates = generations.front().rates;
  for (const Generation& generation : generations) {
    if (generation.arch <= device.arch().number) rates = generation.rates;
  }
  // GeForce cards run tensor-core products with FP32 sums at half the rate.
  if (device.name().find("GeForce") != std::string::npos) {
    for (const Unit unit : {Unit::mma_f16, Unit::mma_tf32})
      rates.multiply_adds_per_clock.at(static_cast<Size>(unit)) /= 2;
  }
  return rates;
}

}  // namespace

DeviceModel DeviceModel::of(const Device& device) {
  DeviceModel model{.sm_count = device.properties().sm_count,
                    .shared_bytes_per_sm = device.limits().shared_bytes_per_sm,
                    .shared_bytes_per_block = device.limits().shared_bytes_opt_in,
                    .has_tensor_cores = device.has(Feature::tensor_cores),
                    .has_wgmma = device.has(Feature::wgmma),
                    .has_programmatic_launch = device.has(Feature::programmatic_launch),
                    .rates = std::nullopt,
                    .timings = {
#include "h100_timings.inc"
                    }};
  if (device.arch().number == 90) return model;
  const CardRates& rates = model.rates.emplace(rates_of(device));
  model.timings.memory_bytes_per_us *= rates.memory_gb_per_s_per_sm *
                                       static_cast<double>(model.sm_count) /
                                       (h100_rates.memory_gb_per_s_per_sm * 132);
  return model;
}

double DeviceModel::step_us(double h100_us, Unit unit, double multiply_adds) const {
  if (!rates) return h100_us;
  constexpr double reachable_share = 0.85;  // of a unit's peak
  const double peak = rates->multiply_adds_per_clock.at(static_cast<Size>(unit));
  const double clocks =
      std::max(1000 * h100_us * h100_rates.clock_ghz, multiply_adds / (reachable_share * peak));
  return clocks / (1000 * rates->clock_ghz);
}

}  // namespace ptxrt::ops

// Fits a device model's Timings to measured products.
#pragma once

#include <span>

#include "plan.hpp"

namespace ptxrt::ops::gemm {

/// The measured time of one variant on one problem.
struct Sample {
  GemmDesc desc;
  Variant variant;
  double measured_us;
};

/// The root mean square of ln(estimate / measurement). 0.1 means that estimates are about 10% off.
double rms_log_error(const DeviceModel& model, std::span<const Sample> samples);

/// The timings that minimise rms_log_error(), found by coordinate descent from those of `model`.
/// A coefficient that no sample depends on keeps its value.
Timings fit_timings(DeviceModel model, std::span<const Sample> samples);

/// The text of h100_timings.inc for these timings.
std::string to_source(const Timings& timings);

}  // namespace ptxrt::ops::gemm

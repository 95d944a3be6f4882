// What the plan functions in plans/ make, and the terms that their time estimates share.
#pragma once

#include <cmath>

#include "common/device_model.hpp"
#include "common/plan.hpp"
#include "desc.hpp"

namespace ptxrt::ops::gemm {

/// The arguments of one call. `params` has the planned shape, except that K may be 0.
struct Operands {
  const View<const std::byte>& a;
  const View<const std::byte>& b;
  const View<std::byte>& c;
  const View<std::byte>& workspace;
  GemmParams params;
  const Stream& stream;

  [[nodiscard]] LaunchConfig on_stream(LaunchConfig config) const {
    config.stream = stream;
    return config;
  }
};

using Launcher = std::function<void(const Operands&)>;

/// A plan function gives the tiling as the name, such as "128x256", and the time in microseconds as
/// the cost.
using Plan = BasicPlan<Launcher>;
using LoadedPlan = BasicLoadedPlan<Launcher>;

using PlanFunction = Plan(const GemmDesc& desc, const DeviceModel& device, const Variant& variant);

inline double to_double(Size count) { return static_cast<double>(count); }

/// The time of activities that overlap: their 4-norm, which is the longest of them, and somewhat
/// more where they are similar.
inline double overlapped_us(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time;
  return std::sqrt(std::sqrt(sum));
}

/// The time to read A and B and write C once.
inline double operand_memory_us(const GemmDesc& desc, const DeviceModel& device) {
  return device.memory_us(to_double((desc.inputs() + desc.outputs()) * size_of(desc.type)));
}

}  // namespace ptxrt::ops::gemm

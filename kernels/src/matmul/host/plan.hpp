// How one variant of the kernels would compute one product. Making a plan loads nothing, so each
// variant can be asked for its estimate.
#pragma once

#include <cmath>
#include <functional>

#include "layout.hpp"
#include "matmul/tile_shapes.hpp"

namespace ptxrt::gemm {

/// What a plan is made for. No size is 0.
struct Job : Extent {
  Size real_bytes;
  Size workspace_limit;
  Device device;

  [[nodiscard]] Size sms() const { return device.properties().sm_count; }
};

/// One call. The problem has the job's sizes, except that K may be 0.
struct Operands {
  const View<const std::byte>& a;
  const View<const std::byte>& b;
  const View<std::byte>& c;
  const View<std::byte>& workspace;
  Problem problem;
  const Stream& stream;

  [[nodiscard]] LaunchConfig on_stream(LaunchConfig config) const {
    config.stream = stream;
    return config;
  }
};

/// Queues a call's launches, without allocating.
using Enqueue = std::function<void(const Operands&)>;

struct Plan {
  std::string tiling;  ///< For its name: "128x256".

  /// By figures from an H100, where they rank the variants; on other devices they are a guess.
  /// Infinite if the variant cannot do the job.
  double estimate_us;

  LaunchConfig config;  ///< Of the kernel that is named `matmul`.
  Size workspace_bytes;
  std::function<Enqueue(const Module&)> bind;
};

Plan plan_textbook(const Job& job, const Variant& variant);
Plan plan_tile(Engine engine, const Job& job, const Variant& variant);
Plan plan_thin(const Job& job, const Variant& variant);
Plan plan_split(const Job& job, const Variant& variant);
Plan plan_resident(const Job& job, const Variant& variant);

inline double as_real(Size count) { return static_cast<double>(count); }

/// What even an empty kernel takes.
constexpr double launch_us = 6;

/// The longest of limits that overlap, and somewhat more where they are alike.
inline double slowest(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += time * time * time * time;
  return std::sqrt(std::sqrt(sum));
}

/// The time to move bytes to or from an H100's memory.
inline double memory_us(double bytes) { return bytes / 2.8e6; }

/// The same for reading A and B and writing C once.
inline double memory_us(const Job& job) {
  return memory_us(as_real((job.m * job.k + job.k * job.n + job.m * job.n) * job.real_bytes));
}

}  // namespace ptxrt::gemm

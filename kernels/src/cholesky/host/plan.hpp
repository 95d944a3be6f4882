// How one variant of the kernels would factor one matrix. Making a plan loads nothing.
#pragma once

#include <functional>

#include "cholesky/layout.hpp"
#include "ptxrt/kernels/cholesky.hpp"

namespace ptxrt::potrf {

/// What a plan is made for. The order is not 0.
struct Job {
  Size n;
  Size pitch;
  Size real_bytes;
  Device device;
};

/// Queues a call's launches, without allocating.
using Enqueue = std::function<void(const View<std::byte>& a, const View<std::byte>& workspace,
                                   const Stream& stream)>;

struct Plan {
  double cost;          ///< Ranks the variants. Infinite if this one cannot do the job.
  LaunchConfig config;  ///< Of the first launch of the kernel that is named `cholesky`.
  Size workspace_bytes;
  std::function<Enqueue(const Module&)> bind;
};

Plan plan_single_block(const Job& job);
Plan plan_per_column(const Job& job);
Plan plan_blocked(const Job& job, Engine engine, Size band_rows);

/// Whether the device has the engine's instructions, and the shared memory that its blocks need.
bool has_engine(const Job& job, Engine engine);

/// Whether the device gets the sm_90a build, which alone has the update and can start early.
inline bool runs_on_hopper(const Device& device, Engine engine) {
  return engine != Engine::fma && device.has(Feature::wgmma);
}

/// Enough blocks of panel.cuh to fill the device, but no more than there are `tiles`.
LaunchConfig panel_config(const Job& job, Engine engine, Size tiles);

}  // namespace ptxrt::potrf

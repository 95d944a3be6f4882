// A plan says how one variant would solve one problem. It is a pure function of the problem's
// description and the device model: making one loads nothing, so every variant can be asked.
#pragma once

#include <functional>
#include <string>

#include "common/workspace.hpp"
#include "ptxrt/family.hpp"

namespace ptxrt::ops {

/// A `Launcher` is a function that queues one call's launches, without allocating.
template <class Launcher>
struct BasicPlan {
  std::string name{};

  /// Ranks the variants: the lowest is chosen. It is infinite if this variant cannot solve the
  /// problem.
  double cost;

  LaunchConfig config;  ///< The main kernel's first launch configuration.
  WorkspaceNeed workspace;

  /// Makes the launcher, once the variant's module is loaded.
  std::function<Launcher(const Module&)> bind;
};

/// A plan whose kernels are loaded.
template <class Launcher>
struct BasicLoadedPlan {
  Selection selection;
  std::string name;
  WorkspaceNeed workspace;
  Launcher launch;
};

}  // namespace ptxrt::ops

#pragma once

#include "api/context.hpp"
#include "launch.hpp"

namespace ptxrt::emulator {

/// A launch that has been validated, with a copy of its arguments. A graph may run it many times.
class KernelLaunch {
 public:
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_KERNEL;

  /// Throws CUDA_ERROR_INVALID_VALUE for a launch that the device or the kernel does not allow.
  KernelLaunch(Context& context, CUfunction function, const LaunchShape& shape, void** arguments,
               void** extra);

  /// A graph node's launch. It takes its cluster and its other attributes from `attributes`.
  KernelLaunch(Context& context, const CUDA_KERNEL_NODE_PARAMS& node, LaunchShape attributes = {});

  [[nodiscard]] const LaunchShape& shape() const { return shape_; }

  /// The launch as a graph node's parameters, which point into this object.
  CUDA_KERNEL_NODE_PARAMS node_parameters(Context& context);

  /// Runs the grid. A fault does not fail this call: as on a GPU, it fails the later ones.
  void operator()(Context& context);

 private:
  CUfunction function_;
  LaunchShape shape_;
  std::vector<std::byte> parameters_;
  std::vector<void*> arguments_;  ///< For node_parameters().
};

/// The sizes and the attributes of a launch. Throws for an attribute that the emulator lacks.
LaunchShape shape_of(const CUlaunchConfig& config);

}  // namespace ptxrt::emulator

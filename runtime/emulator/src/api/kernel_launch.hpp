#pragma once

#include "api/context.hpp"
#include "launch.hpp"

namespace ptxrt::emulator {

/// A launch that has been validated, with a copy of its arguments. A graph may run it many times.
class KernelLaunch {
 public:
  /// Throws CUDA_ERROR_INVALID_VALUE for a launch that the device or the kernel does not allow.
  KernelLaunch(Context& context, CUfunction function, const LaunchShape& shape, void** arguments,
               void** extra);

  [[nodiscard]] const LaunchShape& shape() const { return shape_; }

  /// Runs the grid. A fault does not fail this call: as on a GPU, it fails the later ones.
  void operator()(Context& context);

 private:
  CUfunction function_;
  LaunchShape shape_;
  std::vector<std::byte> parameters_;
};

}  // namespace ptxrt::emulator

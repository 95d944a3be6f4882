#pragma once

#include "api/context.hpp"
#include "launch.hpp"

namespace ptxrt::emulator {

/// A launch that has been validated, with a copy of its arguments. A graph may run it many times.
class KernelLaunch {
 public:
  /// Throws CUDA_ERROR_INVALID_VALUE for a launch that the device or the kernel does not allow.
  KernelLaunch(Context& context, CUfunction function, const Index3& grid, const Index3& block,
               unsigned shared_bytes, void** arguments, void** extra);

  /// Runs the grid. A fault does not fail this call: as on a GPU, it fails the later ones.
  void operator()(Context& context);

 private:
  CUfunction function_;
  Index3 grid_;
  Index3 block_;
  unsigned shared_bytes_;
  std::vector<std::byte> parameters_;
};

}  // namespace ptxrt::emulator

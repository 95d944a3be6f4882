// The rivals, opened at run time, so that the benchmark builds where they are not installed.
#pragma once

#include <memory>

#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::bench {

/// cuBLAS in its default mode, in the current context.
class Cublas {
 public:
  explicit Cublas(const Stream& stream);

  /// Queues the row-major C = A B.
  template <Real T>
  void multiply(const MatmulShape& shape, const T* a, const T* b, T* c) const;

 private:
  std::shared_ptr<void> handle_;
};

/// cuLaunchKernel itself.
using BareLaunch = int(CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                       unsigned, CUstream_st*, void**, void**);
BareLaunch* bare_launch();

}  // namespace ptxrt::bench

// The Cholesky solve (POTRS), as two launches of trsm.cuh.
#pragma once

#include "plan.hpp"

namespace ptxrt::ops::potrf {

class Solver {
 public:
  Solver(const Context& context, const CholeskyDesc& desc, const LoadOptions& jit);

  /// Queues B = (UᵀU)⁻¹ B, without allocating.
  void operator()(const View<const std::byte>& u, const View<std::byte>& b,
                  const MatrixLayout& b_layout, const Stream& stream) const;

 private:
  void queue_trsm(const View<const std::byte>& v, const View<std::byte>& b,
                  const TrsmParams& params, const Stream& stream) const;

  CholeskyDesc desc_;
  DeviceModel device_;
  Math math_;
  Module module_;
  Function trsm_ = module_.function("cholesky_substitute");
  Function trsv_ = module_.function("cholesky_substitute_one");
  Buffer<std::byte> scratch_;  ///< The counters and then the hand-off; zeroed for each launch.
};

}  // namespace ptxrt::ops::potrf

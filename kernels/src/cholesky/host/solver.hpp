// The host side of substitute.cuh.
#pragma once

#include "host/stored.hpp"
#include "plan.hpp"

namespace ptxrt::potrf {

class Solver {
 public:
  Solver(const Context& context, const Job& job, const LoadOptions& jit);

  /// Queues B = (UᵀU)⁻¹ B, without allocating.
  void operator()(const View<const std::byte>& u, const View<std::byte>& b,
                  const dense::Stored& shape, const Stream& stream) const;

 private:
  Job job_;
  Engine engine_;
  Function kernel_;
  Buffer<unsigned> counters_;
};

}  // namespace ptxrt::potrf

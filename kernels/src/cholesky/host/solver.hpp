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
  void substitute(const View<const std::byte>& v, const View<std::byte>& b,
                  const Substitution& system, const Stream& stream) const;

  Job job_;
  Engine engine_;
  Module module_;
  Function many_ = module_.function("cholesky_substitute");
  Function one_ = module_.function("cholesky_substitute_one");
  Buffer<std::byte> zeros_;  ///< The counters, and then the relay.
};

}  // namespace ptxrt::potrf

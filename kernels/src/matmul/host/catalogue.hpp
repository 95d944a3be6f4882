// The embedded variants of the matmul kernels, and what the host knows of each kind.
#pragma once

#include "plan.hpp"

namespace ptxrt::gemm {

/// The variants that share a value of KERNEL.
struct Kind {
  std::string_view name;
  MatmulKernel kernel;
  std::optional<Feature> needs;

  /// With a shorter K, a product of floats would be less accurate than by fused multiply-adds.
  Size least_k;

  Plan (*plan)(const Job&, const Variant&);
};

const Kind& kind_of(const Variant& variant);

/// Every variant, for every target.
const Bundle& all_variants();

}  // namespace ptxrt::gemm

// The kernels that manifest.cmake lists.
#pragma once

#include "plan.hpp"
#include "ptxrt/kernels/cholesky.hpp"

namespace ptxrt::ops::potrf {

/// One entry of manifest.cmake, which explains the fields.
struct KernelInfo {
  std::string_view name;
  const Bundle& (*bundle)();
  PlanFunction* plan = nullptr;  ///< A lapack_kernel() has neither this nor the fields below.
  std::string_view title{};
  CholeskyKernel kind = CholeskyKernel::automatic;
  Math math = Math::fma;
};

/// The entry that a variant's KERNEL names.
const KernelInfo& kernel_of(const Variant& variant);

/// Every variant of every kernel, for every target.
Bundle all_variants();

}  // namespace ptxrt::ops::potrf

// The embedded variants of the Cholesky kernels, as a family to choose from.
#pragma once

#include "plan.hpp"

namespace ptxrt::potrf {

/// Every variant, for every target.
const Bundle& all_variants();

Plan plan_of(const Job& job, const Variant& variant);
CholeskyKernel kernel_of(const Variant& variant);
std::string name_of(const Job& job, const Variant& variant);

/// The image with cholesky_substitute, for a load with these options.
Image substitution_image(const Job& job, Engine engine, const LoadOptions& jit);

/// Those that the device and the options allow. A problem is n alone.
KernelFamily make_family(const Context& context, const Job& job, const CholeskyOptions& options);

}  // namespace ptxrt::potrf

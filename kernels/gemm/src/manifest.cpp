#include "manifest.hpp"

#include "common/variants.hpp"
#include "kernel_table.inc"

namespace ptxrt::ops::gemm {

const KernelInfo& kernel_of(const Variant& variant) { return find_kernel(kernel_table, variant); }

Bundle all_variants() {
  return support::singleton([] { return MergedBundle("matmul", kernel_table); }).bundle();
}

}  // namespace ptxrt::ops::gemm

#include "manifest.hpp"

#include "common/variants.hpp"
#include "gemm/estimate.hpp"
#include "kernel_table.inc"

namespace ptxrt::ops::gemm {

const KernelInfo& kernel_of(const Variant& variant) { return find_kernel(kernel_table, variant); }

Bundle all_variants() {
  return support::singleton([] { return MergedBundle("matmul", kernel_table); }).bundle();
}

Estimator make_estimator(const Device& device, DataType type) {
  std::vector<Variant> variants;
  for (const auto text : all_variants().variants()) {
    const Variant variant = Variant::parse(text);
    const KernelInfo& kernel = kernel_of(variant);
    if (variant.includes(type_parameter(type)) && !is_textbook(kernel.kind) &&
        (!kernel.needs || device.has(*kernel.needs)))
      variants.push_back(variant);
  }
  return [type, variants, model = DeviceModel::of(device)](const MatmulShape& shape,
                                                           const MatmulBatch& batch) {
    const GemmDesc desc = describe(type, shape, {}, batch);
    double least_us = INFINITY;
    for (const Variant& variant : variants) {
      const KernelInfo& kernel = kernel_of(variant);
      if (type != DataType::f32 || desc.k >= kernel.min_k)
        least_us = std::min(least_us, kernel.plan(desc, model, variant).cost);
    }
    return least_us;
  };
}

}  // namespace ptxrt::ops::gemm

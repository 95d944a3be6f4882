// The kernels that manifest.cmake lists.
#pragma once

#include "gemm/tile_shapes.hpp"
#include "plan.hpp"

namespace ptxrt::ops::gemm {

/// One entry of manifest.cmake, which explains the fields.
struct KernelInfo {
  std::string_view name;
  const Bundle& (*bundle)();
  PlanFunction* plan;
  MatmulKernel kind;
  std::optional<Feature> needs{};
  Size min_k = 0;
  bool has_sm_90_code = false;  ///< Only such code can take part in programmatic dependent launch.
  bool folds = false;
  const TileShape* tiles = nullptr;
};

inline bool is_textbook(MatmulKernel kind) {
  return kind == MatmulKernel::tiled || kind == MatmulKernel::naive;
}

/// The entry that a variant's KERNEL names.
const KernelInfo& kernel_of(const Variant& variant);

/// Every variant of every kernel, for every target.
Bundle all_variants();

}  // namespace ptxrt::ops::gemm

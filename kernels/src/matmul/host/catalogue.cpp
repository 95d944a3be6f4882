#include "catalogue.hpp"

#include <algorithm>

#include "fma_kernels.hpp"
#include "mma_kernels.hpp"
#include "naive_kernels.hpp"
#include "resident_kernels.hpp"
#include "split_kernels.hpp"
#include "thin_kernels.hpp"
#include "tiled_kernels.hpp"

namespace ptxrt::gemm {

const Kind& kind_of(const Variant& variant) {
  static constexpr auto kinds = std::to_array<Kind>({
      {"split", MatmulKernel::split, Feature::wgmma, 128, plan_split},
      {"resident", MatmulKernel::split, Feature::wgmma, 64, plan_resident},
      {"mma", MatmulKernel::mma, Feature::tensor_cores, 32, plan_tile},
      {"fma", MatmulKernel::fma, {}, 0, plan_tile},
      {"thin", MatmulKernel::fma, {}, 0, plan_thin},
      {"tiled", MatmulKernel::tiled, {}, 0, plan_textbook},
      {"naive", MatmulKernel::naive, {}, 0, plan_textbook},
  });
  return *std::ranges::find(kinds, variant.text("KERNEL"), &Kind::name);
}

const Bundle& all_variants() {
  // Never destroyed, since a static object's destructor may still multiply.
  static const Bundle* const all = [] {
    using namespace embedded;
    static auto& entries = *new std::vector<Bundle::Entry>;
    for (const Bundle& bundle : {SplitKernels::bundle(), ResidentKernels::bundle(), MmaKernels::bundle(), FmaKernels::bundle(),
                                 ThinKernels::bundle(), TiledKernels::bundle(), NaiveKernels::bundle()}) {
      std::ranges::copy(bundle.entries(), std::back_inserter(entries));
    }
    return new Bundle("matmul", entries);
  }();
  return *all;
}

}  // namespace ptxrt::gemm

#include "catalogue.hpp"

#include <algorithm>

#include "fed_fma_kernels.hpp"
#include "fed_mma_kernels.hpp"
#include "fma_kernels.hpp"
#include "host/variants.hpp"
#include "mma_kernels.hpp"
#include "naive_kernels.hpp"
#include "resident_kernels.hpp"
#include "split_kernels.hpp"
#include "support/fork.hpp"
#include "thin_kernels.hpp"
#include "tiled_kernels.hpp"

namespace ptxrt::gemm {

namespace {

template <Engine By>
Plan plan_tile_by(const Job& job, const Variant& variant) {
  return plan_tile(By, job, variant);
}

}  // namespace

const Kind& kind_of(const Variant& variant) {
  static constexpr auto kinds = std::to_array<Kind>({
      {"split", MatmulKernel::split, Feature::wgmma, 128, plan_split},
      {"resident", MatmulKernel::split, Feature::wgmma, 64, plan_resident},
      {"fed_mma", MatmulKernel::mma, Feature::wgmma, 0, plan_tile_by<Engine::fed_mma>},
      {"mma", MatmulKernel::mma, Feature::tensor_cores, 32, plan_tile_by<Engine::mma>},
      {"fed_fma", MatmulKernel::fma, Feature::wgmma, 0, plan_tile_by<Engine::fed_fma>},
      {"fma", MatmulKernel::fma, {}, 0, plan_tile_by<Engine::fma>},
      {"thin", MatmulKernel::fma, {}, 0, plan_thin},
      {"tiled", MatmulKernel::tiled, {}, 0, plan_textbook},
      {"naive", MatmulKernel::naive, {}, 0, plan_textbook},
  });
  return *std::ranges::find(kinds, variant.text("KERNEL"), &Kind::name);
}

const Bundle& all_variants() {
  using namespace embedded;
  const support::ForkGuard merging;
  static const Bundle& all = dense::merged(
      "matmul", {SplitKernels::bundle(), ResidentKernels::bundle(), FedMmaKernels::bundle(),
                 FedFmaKernels::bundle(), MmaKernels::bundle(), FmaKernels::bundle(),
                 ThinKernels::bundle(), TiledKernels::bundle(), NaiveKernels::bundle()});
  return all;
}

}  // namespace ptxrt::gemm

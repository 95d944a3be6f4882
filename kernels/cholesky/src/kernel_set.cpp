#include "kernel_set.hpp"

#include <bit>

#include "common/variants.hpp"
#include "manifest.hpp"
#include "plans/panel_launch.hpp"

namespace ptxrt::ops::potrf {

KernelSet::KernelSet(const Context& context, DataType type, const LoadOptions& jit)
    : context_(context),
      device_(DeviceModel::of(context.device())),
      type_(type),
      math_(type == DataType::f64 && supports(device_, Math::mma, type) ? Math::mma : Math::fma),
      jit_(jit) {}

Module KernelSet::load(std::string_view kernel, Size side) const {
  Variant variant = type_parameter(type_);
  variant.set("KERNEL", std::string(kernel));
  if (side != 0) variant.set("SIDE", side);
  const std::string text = to_string(variant);
  require_code(all_variants(), text, context_.device());
  return context_.load(all_variants().select(context_.device(), text, jit_), jit_);
}

const KernelSet::Small& KernelSet::small(Size order) {
  const Size side = std::max<Size>(std::bit_ceil(order), 8);
  std::optional<Small>& kernels = small_.at(side / 16);
  if (!kernels) {
    const Module module = load("small", side);
    kernels = {side, module.function("cholesky_small"),
               module.function("cholesky_substitute_small")};
  }
  return *kernels;
}

const KernelSet::Tiles& KernelSet::tiles() {
  if (!tiles_) {
    const Module module = load(math_ == Math::mma ? "tiles_mma" : "tiles_fma");
    tiles_ = {module.function("cholesky_batched"), module.function("cholesky_substitute"),
              module.function("cholesky_substitute_slab")};
  }
  return *tiles_;
}

const KernelSet::FewColumns& KernelSet::few_columns() {
  if (!few_columns_) {
    const Module module = load("few_columns");
    few_columns_ = {module.function("cholesky_substitute_one"),
                    module.function("cholesky_substitute_few")};
  }
  return *few_columns_;
}

const KernelSet::Elementwise& KernelSet::elementwise() {
  if (!elementwise_) {
    const Module module = load("elementwise");
    elementwise_ = {module.function("cholesky_band"), module.function("cholesky_outcome"),
                    module.function("cholesky_row_squares")};
  }
  return *elementwise_;
}

const KernelSet::Refine& KernelSet::refine() {
  if (!refine_) {
    const Module module = load("refine");
    refine_ = {module.function("refine_narrow"),
               module.function("refine_products"),
               module.function("refine_residual"),
               {module.function("refine_sweep_one"), module.function("refine_sweep_few")},
               module.function("refine_finish")};
  }
  return *refine_;
}

LaunchConfig KernelSet::tiles_config(Size count, const Stream& stream) const {
  LaunchConfig config = panel_config(device_, math_, type_, count);
  config.grid = std::min(count, batched_blocks_per_sm(type_) * device_.sm_count);
  config.stream = stream;
  return config;
}

}  // namespace ptxrt::ops::potrf

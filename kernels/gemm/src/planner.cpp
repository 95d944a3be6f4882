#include "planner.hpp"

#include "common/random_values.hpp"
#include "common/variants.hpp"
#include "gemm/estimate.hpp"
#include "manifest.hpp"

namespace ptxrt::ops::gemm {
namespace {

using support::format;

/// The TILE that the options ask for; nullopt if the kernel has none or `options.variant` sets it.
std::optional<unsigned> textbook_tile(const MatmulOptions& options) {
  const auto& tile = options.tile;
  if (!tile) {
    const bool unset = is_textbook(options.kernel) && !options.variant.values().contains("TILE");
    return unset ? std::optional(16U) : std::nullopt;
  }
  if (!is_textbook(options.kernel)) {
    throw Error(ErrorKind::usage, format("matmul: a tile applies to tiled and naive, not to {}",
                                         to_string(options.kernel)));
  }
  if (*tile == 8 || *tile == 16 || *tile == 32) return tile;
  throw Error(ErrorKind::usage, format("matmul: the tile is {}, but must be 8, 16 or 32", *tile));
}

std::vector<Variant> allowed_variants(const Device& device, DataType type,
                                      const MatmulOptions& options) {
  Variant wanted = type_parameter(type);
  if (const auto tile = textbook_tile(options)) wanted.set("TILE", *tile);
  std::vector<Variant> variants;
  for (const auto text : all_variants().variants()) {
    Variant variant = Variant::parse(text);
    const KernelInfo& kernel = kernel_of(variant);
    const bool asked = options.kernel == MatmulKernel::automatic ? !is_textbook(kernel.kind)
                                                                 : kernel.kind == options.kernel;
    if (!asked || !variant.includes(wanted) || (kernel.needs && !device.has(*kernel.needs)))
      continue;
    require_code(all_variants(), text, device);
    variants.push_back(std::move(variant));
  }
  if (variants.empty()) {
    throw Error(ErrorKind::unsupported,
                format("the {} kernel is for {}, but this is {} on {}", to_string(options.kernel),
                       options.kernel == MatmulKernel::split ? "f32 on a Hopper GPU"
                       : options.kernel == MatmulKernel::int8
                           ? "f64 on GPUs with tensor cores, from sm_80 on"
                           : "GPUs with tensor cores, from sm_80 on",
                       name_of(type), to_string(device)));
  }
  return variants_with("matmul", std::move(variants), options.variant);
}

/// A textbook kernel is compiled for its block size, unless the caller's options bound it: the
/// driver refuses threads_per_block beside a target, and lets it override the other bounds.
LoadOptions jit_options(LoadOptions jit, const Variant& variant) {
  const bool unbounded = !jit.threads_per_block && !jit.target && !jit.max_threads_per_block;
  if (unbounded && is_textbook(kernel_of(variant).kind))
    jit.threads_per_block = static_cast<unsigned>(variant["TILE"] * variant["TILE"]);
  return jit;
}

/// With `is_automatic`, the cost also keeps FP32 off kernels that would be less accurate than fused
/// multiply-adds.
Plan plan_variant(const GemmDesc& desc, const DeviceModel& device, const Variant& variant,
                  bool is_automatic) {
  const KernelInfo& kernel = kernel_of(variant);
  Plan plan = kernel.plan(desc, device, variant);
  plan.name = format("{} {} {}", to_string(kernel.kind), name_of(desc.type), plan.name);
  if (is_automatic && desc.type == DataType::f32 && desc.k < kernel.min_k) plan.cost = INFINITY;
  if (desc.part != Part::whole && !kernel.folds) plan.cost = INFINITY;
  return plan;
}

Operation<GemmDesc, Launcher> make_operation(const Device& device, DataType type,
                                             const MatmulOptions& options, BatchClass batch_class,
                                             Part part) {
  const bool is_automatic =
      options.kernel == MatmulKernel::automatic && options.variant.values().empty();
  return {.code = all_variants(),
          .type = type,
          .qualifier = batch_class.count == 1 ? "" : format(" batch {}", batch_class.count),
          .variants = allowed_variants(device, type, options),
          .jit = [jit = options.jit](const Variant& variant) { return jit_options(jit, variant); },
          .tuning_reach = 2,
          .unsolvable = ErrorKind::usage,
          .plain_problem =
              [type, batch_class, part, limit = options.max_workspace_bytes](const TuningKey& key) {
                return describe(type, shape_of(key), limit, batch_class.largest(), part);
              },
          .plan =
              [model = DeviceModel::of(device), is_automatic](const GemmDesc& desc,
                                                              const Variant& variant) {
                return plan_variant(desc, model, variant, is_automatic);
              }};
}

}  // namespace

Estimator make_estimator(const Device& device, DataType type) {
  return [operation = make_operation(device, type, {}, {}, Part::whole)](const MatmulShape& shape,
                                                                         const MatmulBatch& batch) {
    const GemmDesc desc = describe(operation.type, shape, {}, batch);
    double least_us = INFINITY;
    for (const Variant& variant : operation.variants)
      least_us = std::min(least_us, operation.plan(desc, variant).cost);
    return least_us;
  };
}

Planner::Planner(const Context& context, DataType type, const MatmulOptions& options,
                 BatchClass batch_class, Part part)
    : BasicPlanner(context, make_operation(context.device(), type, options, batch_class, part),
                   options.tuning),
      options_(options),
      part_(part) {}

TuneReport Planner::tune_for(const MatmulShape& shape, const MatmulBatch& batch,
                             TuneOptions options) {
  const auto layouts = layouts_of(shape, batch);
  if (layouts[0].span() == 0 || layouts[1].span() == 0)
    throw Error(ErrorKind::usage, "matmul: an empty product cannot be tuned");
  Buffer<std::byte> a;
  Buffer<std::byte> b;
  const auto c = context().allocate<std::byte>(layouts[2].span() * size_of(type()));
  dispatch(type(), [&]<class T>() {
    const auto upload_random = [&](const BatchLayout& matrix) {
      const std::vector<T> values = random_values<T>(matrix.span());
      return context().upload(std::as_bytes(std::span(values)));
    };
    a = upload_random(layouts[0]);
    b = upload_random(layouts[1]);
    options.outputs.emplace_back(c.as<T>());
  });
  const auto run = [&](const Launcher& launch, const View<std::byte>& workspace) {
    launch({a, b, c, workspace, params_of(shape, 1, 0, batch), {}});
  };
  return tune(describe(type(), shape, options_.max_workspace_bytes, batch), run, options);
}

}  // namespace ptxrt::ops::gemm

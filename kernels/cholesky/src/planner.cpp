#include "planner.hpp"

#include "common/random_values.hpp"
#include "common/variants.hpp"
#include "manifest.hpp"
#include "plans/panel_launch.hpp"

namespace ptxrt::ops::potrf {
namespace {

/// The values of the parameter BAND, from manifest.cmake.
constexpr std::array panel_heights{PTXRT_PANEL_HEIGHTS};

std::vector<Variant> allowed_variants(const Device& device, DataType type,
                                      const CholeskyOptions& options) {
  const DeviceModel model = DeviceModel::of(device);
  const CholeskyKernel wanted =
      options.kernel == CholeskyKernel::automatic ? CholeskyKernel::blocked : options.kernel;
  std::vector<Variant> variants;
  for (const auto text : all_variants().variants()) {
    Variant variant = Variant::parse(text);
    const KernelInfo& kernel = kernel_of(variant);
    if (kernel.kind != wanted || !variant.includes(type_parameter(type)) ||
        !supports(model, kernel.math, type))
      continue;
    require_code(all_variants(), text, device);
    for (const int rows : panel_heights) {
      if (rows == 0 || has_syrk(model, kernel.math)) variants.push_back(variant.set("BAND", rows));
    }
  }
  return variants_with("cholesky", std::move(variants), options.variant);
}

Operation<CholeskyDesc, Launcher> make_operation(const Device& device, DataType type,
                                                 const CholeskyOptions& options) {
  return {.code = all_variants(),
          .type = type,
          .parameters = {{"BAND", {panel_heights.begin(), panel_heights.end()}}},
          .variants = allowed_variants(device, type, options),
          .jit = [jit = options.jit](const Variant&) { return jit; },
          .tuning_reach = 1.5,
          .unsolvable = ErrorKind::launch,
          .plain_problem =
              [type](const TuningKey& key) {
                const auto n = static_cast<Size>(key.sizes.x);
                return describe(type, {n, n, n});
              },
          .plan =
              [model = DeviceModel::of(device)](const CholeskyDesc& desc, const Variant& variant) {
                const KernelInfo& kernel = kernel_of(variant);
                Plan plan = kernel.plan(desc, model, variant);
                plan.name = support::format("{} {}", kernel.title, name_of(desc.type));
                return plan;
              }};
}

}  // namespace

Planner::Planner(const Context& context, DataType type, const CholeskyOptions& options)
    : BasicPlanner(context, make_operation(context.device(), type, options), options.tuning) {}

TuneReport Planner::tune_for(const MatrixLayout& matrix, TuneOptions options) {
  if (matrix.count() == 0)
    throw Error(ErrorKind::usage, "cholesky: an empty matrix cannot be tuned");
  Buffer<std::byte> a;
  dispatch(type(), [&]<class T>() {
    // No element of this matrix's factor is near zero, so variants can be compared element by
    // element.
    std::vector<T> values = random_values<T>(matrix.span());
    for (T& value : values) value = (3 + value) / 4;
    for (Size i = 0; i < matrix.rows; ++i)
      values[i * (matrix.pitch + 1)] = static_cast<T>(4 * matrix.rows);
    a = context().upload(std::as_bytes(std::span(values)));
    options.in_outs.emplace_back(a.as<T>());
  });
  const auto run = [&](const Launcher& launch, const View<std::byte>& workspace) {
    launch(a, workspace, {});
  };
  return tune(describe(type(), matrix), run, options);
}

}  // namespace ptxrt::ops::potrf

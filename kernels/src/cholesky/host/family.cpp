#include "family.hpp"

#include <algorithm>

#include "blocked_fma_kernels.hpp"
#include "blocked_mma_kernels.hpp"
#include "blocked_split_kernels.hpp"
#include "host/variants.hpp"
#include "per_column_kernels.hpp"
#include "single_block_kernels.hpp"
#include "support/fork.hpp"
#include "support/format.hpp"

namespace ptxrt::potrf {
namespace {

constexpr std::array band_choices{0, 256, 1024, 2048};

/// The variants that share a value of KERNEL.
struct Kind {
  std::string_view name;
  std::string_view title;
  CholeskyKernel kernel;
  Engine engine = Engine::fma;
};

const Kind& kind_of(const Variant& variant) {
  static constexpr auto kinds = std::to_array<Kind>({
      {"blocked_split", "blocked split", CholeskyKernel::blocked, Engine::split},
      {"blocked_mma", "blocked mma", CholeskyKernel::blocked, Engine::mma},
      {"blocked_fma", "blocked fma", CholeskyKernel::blocked},
      {"per_column", "per-column", CholeskyKernel::per_column},
      {"single_block", "single-block", CholeskyKernel::single_block},
  });
  return *std::ranges::find(kinds, variant.text("KERNEL"), &Kind::name);
}

std::vector<Variant> allowed_variants(const Job& job, const CholeskyOptions& options) {
  const CholeskyKernel wanted =
      options.kernel == CholeskyKernel::automatic ? CholeskyKernel::blocked : options.kernel;
  std::vector<Variant> variants;
  for (const auto text : all_variants().variants()) {
    Variant variant = Variant::parse(text);
    const Kind& kind = kind_of(variant);
    if (kind.kernel != wanted || !variant.includes(dense::of_type(job.real_bytes)) ||
        !has_engine(job, kind.engine))
      continue;
    if (!dense::has_code(all_variants(), text, job.device))
      dense::refuse_old_gpu("cholesky", job.device);
    for (const int band_rows : band_choices) {
      if (band_rows == 0 || runs_on_hopper(job.device, kind.engine))
        variants.push_back(variant.set("BAND", band_rows));
    }
  }
  return dense::narrowed("cholesky", std::move(variants), options.variant);
}

}  // namespace

const Bundle& all_variants() {
  using namespace embedded;
  const support::ForkGuard merging;
  static const Bundle& all =
      dense::merged("cholesky", {BlockedSplitKernels::bundle(), BlockedMmaKernels::bundle(),
                                 BlockedFmaKernels::bundle(), PerColumnKernels::bundle(),
                                 SingleBlockKernels::bundle()});
  return all;
}

Plan plan_of(const Job& job, const Variant& variant) {
  const Kind& kind = kind_of(variant);
  if (kind.kernel == CholeskyKernel::blocked)
    return plan_blocked(job, kind.engine, static_cast<Size>(variant["BAND"]));
  return kind.kernel == CholeskyKernel::per_column ? plan_per_column(job) : plan_single_block(job);
}

CholeskyKernel kernel_of(const Variant& variant) { return kind_of(variant).kernel; }

std::string name_of(const Job& job, const Variant& variant) {
  return support::format("{} {}", kind_of(variant).title, dense::type_name(job.real_bytes));
}

Image substitution_image(const Job& job, Engine engine, const LoadOptions& jit) {
  Variant variant = dense::of_type(job.real_bytes);
  variant.set("KERNEL", engine == Engine::mma ? "blocked_mma" : "blocked_fma");
  return all_variants().select(job.device, to_string(variant), jit);
}

KernelFamily make_family(const Context& context, const Job& job, const CholeskyOptions& options) {
  FamilyDefinition definition{
      .kernel = "cholesky",
      .code = all_variants(),
      .parameters = {{"BAND", {band_choices.begin(), band_choices.end()}}},
      .constraint =
          [allowed = allowed_variants(job, options)](const Variant& variant) {
            return std::ranges::count(allowed, variant) != 0;
          },
      .shape = [job](const Variant& variant, const Dim3&) { return plan_of(job, variant).config; },
      .cost = [job](const Variant& variant, const Dim3&) { return plan_of(job, variant).cost; },
      .jit = [jit = options.jit](const Variant&) { return jit; },
      .name = support::format("cholesky {}", dense::type_name(job.real_bytes)),
      .tuning_reach = 1.5};
  return {context, std::move(definition), options.tuning};
}

}  // namespace ptxrt::potrf

#include "inspect/inspector.hpp"
#include "load/obstacles.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

using support::format;

void apply_budget(const KernelInspection& kernel, const CheckOptions& options,
                  Inspection& inspection) {
  const KernelResources& used = kernel.resources;
  const auto name = qualified_name(kernel.signature.demangled);
  const auto over = [&](const std::string& problem, const std::string& hint) {
    inspection.diagnostics.push_back(
        {.severity = used.estimate ? Severity::warning : Severity::error,
         .file = inspection.image.name(),
         .message = format("{} {}", name, problem),
         .hint = used.estimate
                     ? "this is an estimate from relocatable code, so it does not fail the "
                       "check; a toolkit with ptxas gives the true figure"
                     : hint});
  };
  if ((options.max_registers && !used.registers) || (options.no_spills && !used.spill_bytes)) {
    throw Error(ErrorKind::unsupported,
                format("{} does not tell whether {} is within the budget; check its PTX instead",
                       inspection.image.name(), name));
  }
  if (options.max_registers && used.registers > options.max_registers) {
    over(format("uses {} registers, but the budget is {}", *used.registers, *options.max_registers),
         "keep fewer values live, or cap the registers with __launch_bounds__ or a JIT option");
  }
  if (options.no_spills && used.spill_bytes > 0U) {
    over(format("spills {} bytes, but the budget allows none", *used.spill_bytes),
         "allow more registers, by a higher cap or a smaller block, or keep fewer values live");
  }
}

CheckResult judge(detail::Examination examination, const CheckOptions& options) {
  Inspection& inspection = examination.inspection;
  const bool assembled = !inspection.figures_from.empty();
  if (assembled) {
    for (const auto& kernel : inspection.kernels) apply_budget(kernel, options, inspection);
  }
  const bool ok = !has_errors(inspection.diagnostics);

  // A fatbin with machine code for the GPU needs no assembling, but tells no figures either.
  const bool runs_as_it_is = inspection.arch &&
                             !detail::needs_jit(inspection.image, *inspection.arch) &&
                             !options.max_registers && !options.no_spills;
  if (ok && examination.unjudged && !runs_as_it_is) {
    throw Error(examination.unjudged->kind(),
                format("cannot tell whether {} will load: {}", inspection.image.name(),
                       examination.unjudged->summary()));
  }
  return {ok, std::move(inspection)};
}

}  // namespace

CheckResult check(const Image& image, const CheckOptions& options) {
  InspectOptions wanted{.arch = options.arch, .jit = options.jit, .cache = options.cache};
  try {
    return judge(detail::examine(image, wanted, options.driver), options);
  } catch (const Error& error) {
    // Without any assembler, the rules alone may still say no.
    if (error.kind() != ErrorKind::no_compiler) throw;
    wanted.signatures_only = true;
    Inspection inspection = detail::examine(image, wanted, options.driver).inspection;
    if (!has_errors(inspection.diagnostics)) throw;
    return {false, std::move(inspection)};
  }
}

CheckResult check(const Source& source, const CompileOptions& compile_options,
                  const CheckOptions& options) {
  return judge(detail::examine(source, compile_options,
                               {.arch = options.arch, .jit = options.jit, .cache = options.cache},
                               options.driver),
               options);
}

}  // namespace ptxrt

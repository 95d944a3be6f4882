#include "compile/line_ends.hpp"
#include "image/compatibility.hpp"
#include "inspect/inspector.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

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

CheckResult verdict_of(detail::Analysis analysis, const CheckOptions& options) {
  Inspection& inspection = analysis.inspection;
  const bool assembled = !inspection.figures_from.empty();
  if (assembled) {
    for (const auto& kernel : inspection.kernels) apply_budget(kernel, options, inspection);
  }
  const bool ok = !has_errors(inspection.diagnostics);

  // A fatbin with machine code for the GPU needs no JIT, but has no resource usage to compare with
  // a register or spill budget.
  const bool runs_without_jit = inspection.arch &&
                                !detail::needs_jit(inspection.image, *inspection.arch) &&
                                !options.max_registers && !options.no_spills;
  if (ok && analysis.not_assembled && !runs_without_jit) {
    throw Error(analysis.not_assembled->kind(),
                format("cannot tell whether {} will load: {}", inspection.image.name(),
                       analysis.not_assembled->summary()));
  }
  return {ok, std::move(inspection)};
}

/// Throws for a source with no code, so that a file which was emptied by mistake does not pass.
void require_code(const Source& source) {
  const std::string text = detail::with_cr_as_line_end(source.text);
  for (std::string_view rest = support::trim(text); !rest.empty(); rest = support::trim(rest)) {
    const bool to_line_end = support::consume(rest, "//");
    if (!to_line_end && !support::consume(rest, "/*")) return;
    const std::string_view end = to_line_end ? "\n" : "*/";
    rest.remove_prefix(std::min(rest.find(end), rest.size()));
    support::consume(rest, end);
  }
  throw InputError(source.name, 0,
                   support::trim(text).empty() ? "the file is empty" : "there are only comments");
}

}  // namespace

CheckResult check(const Image& image, const CheckOptions& options) {
  InspectOptions wanted{.arch = options.arch, .jit = options.jit, .cache = options.cache};
  try {
    return verdict_of(detail::analyse(image, wanted, options.driver), options);
  } catch (const Error& error) {
    // Without an assembler, the compatibility rules alone may still rule the image out.
    if (error.kind() != ErrorKind::no_compiler) throw;
    wanted.signatures_only = true;
    Inspection inspection = detail::analyse(image, wanted, options.driver).inspection;
    if (!has_errors(inspection.diagnostics)) throw;
    return {false, std::move(inspection)};
  }
}

CheckResult check(const Source& source, const CompileOptions& compile_options,
                  const CheckOptions& options) {
  require_code(source);
  detail::Analysis analysis = detail::analyse(
      source, compile_options, {.arch = options.arch, .jit = options.jit, .cache = options.cache},
      options.driver);
  // With __global__ in the text, compile() has given this warning.
  if (analysis.inspection.kernels.empty() && !support::contains(source.text, "__global__")) {
    analysis.inspection.diagnostics.push_back(
        {.severity = Severity::warning, .file = source.name, .message = "no kernel was compiled"});
  }
  return verdict_of(std::move(analysis), options);
}

}  // namespace ptxrt

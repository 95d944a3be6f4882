#include <algorithm>
#include <cmath>

#include "compile/line_ends.hpp"
#include "image/compatibility.hpp"
#include "inspect/inspector.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

/// Holds one kernel to the budgets.
class BudgetCheck {
 public:
  BudgetCheck(const KernelInspection& kernel, const CheckOptions& options,
              detail::Analysis& analysis)
      : kernel_(kernel), options_(options), analysis_(analysis) {}

  void run() {
    const KernelResources& used = kernel_.resources;
    if (options_.max_registers && is_known(used.registers, "registers") &&
        used.registers > options_.max_registers) {
      fail("max-registers",
           format("uses {} registers, but the budget is {}", used.registers.value_or(0),
                  *options_.max_registers),
           "keep fewer values live, or cap the registers with __launch_bounds__ or a JIT option");
    }
    if (options_.no_spills && is_known(used.spill_bytes, "spills") && used.spill_bytes > 0U) {
      fail("no-spills",
           format("spills {} bytes, but the budget allows none", used.spill_bytes.value_or(0)),
           "allow more registers, by a higher cap or a smaller block, or keep fewer values live",
           worst_spill());
    }
    if (options_.max_stack_bytes && is_known(used.stack_bytes, "stack") &&
        used.stack_bytes > options_.max_stack_bytes) {
      fail("max-stack",
           format("uses {} bytes of stack, but the budget is {}", used.stack_bytes.value_or(0),
                  *options_.max_stack_bytes),
           "the stack holds spills, and local arrays whose indexes are not known at compile time");
    }
    const std::size_t shared = used.shared_bytes.value_or(0) + options_.dynamic_shared_bytes;
    if (options_.max_shared_bytes && is_known(used.shared_bytes, "shared memory") &&
        shared > *options_.max_shared_bytes) {
      fail("max-shared",
           format("uses {} bytes of shared memory, but the budget is {}", shared,
                  *options_.max_shared_bytes),
           "use smaller tiles, or fewer of them at once");
    }
    if (options_.min_occupancy) check_occupancy(*options_.min_occupancy);
  }

 private:
  void check_occupancy(double least) {
    const std::size_t threads = options_.threads_per_block.value_or(0);
    const Signature& signature = kernel_.signature;
    std::size_t most = signature.max_threads.value_or(threads);
    if (const auto& block = signature.required_block)
      most = std::size_t{(*block)[0]} * (*block)[1] * (*block)[2];
    if (threads > most || (signature.required_block && threads != most)) {
      return fail(
          "min-occupancy",
          format("cannot launch with {} threads, since its launch bounds say {}", threads, most),
          "check this kernel by itself, at its own block size");
    }
    const auto found = occupancy(kernel_.resources, analysis_.inspection.arch.value_or(Arch{}),
                                 threads, options_.dynamic_shared_bytes);
    if (!is_known(found, "occupancy") || !found || found->fraction >= least) return;
    fail("min-occupancy",
         format("has an occupancy of {:.4g}% at {} threads, but the budget is {:.4g}%",
                100 * found->fraction, threads, 100 * least),
         "it is limited by " + support::join(found->limited_by, " and ",
                                             [](auto limit) { return to_string(limit); }));
  }

  [[nodiscard]] std::optional<Origin> worst_spill() const {
    const auto worst = std::ranges::max_element(
        kernel_.spills, {}, [](const Spill& spill) { return spill.stores + spill.loads; });
    if (worst == kernel_.spills.end() || worst->origin.line == 0) return std::nullopt;
    return worst->origin;
  }

  [[nodiscard]] std::string_view name() const {
    return qualified_name(kernel_.signature.demangled);
  }

  /// Whether a figure is known. If it is not, the check cannot say yes.
  template <class T>
  bool is_known(const std::optional<T>& figure, std::string_view what) {
    if (!figure && !analysis_.doubt) {
      analysis_.doubt.emplace(ErrorKind::unsupported,
                              format("no tool tells the {} of {} on this architecture; for a "
                                     "cubin, check its PTX or its source instead",
                                     what, name()));
    }
    return figure.has_value();
  }

  void fail(const char* rule, const std::string& problem, const std::string& hint,
            const std::optional<Origin>& origin = {}) {
    const bool estimate = kernel_.resources.estimate;
    analysis_.inspection.diagnostics.push_back(
        {.severity = estimate ? Severity::warning : Severity::error,
         .file = analysis_.inspection.image.name(),
         .message = format("{} {}", name(), problem),
         .hint = estimate ? "this is an estimate from relocatable code, so it does not fail the "
                            "check; a toolkit with ptxas gives the true figure"
                          : hint,
         .origin = origin ? origin : kernel_.origin,
         .rule = rule});
  }

  const KernelInspection& kernel_;
  const CheckOptions& options_;
  detail::Analysis& analysis_;
};

InspectOptions inspect_options_for(const CheckOptions& options) {
  if (options.min_occupancy.has_value() != options.threads_per_block.has_value())
    throw Error(ErrorKind::usage, "a least occupancy and a block size must be given together");
  const double least = options.min_occupancy.value_or(0);
  if (std::isnan(least) || least < 0 || least > 1) {
    throw Error(ErrorKind::usage,
                format("the least occupancy is {}, but must be a fraction from 0 to 1", least));
  }
  if (const auto threads = options.threads_per_block;
      threads && (*threads == 0 || *threads > DeviceLimits{}.threads_per_block)) {
    throw Error(ErrorKind::usage,
                format("the block has {} threads, but must have from 1 to 1024", *threads));
  }
  return {.arch = options.arch,
          .jit = options.jit,
          .dynamic_shared_bytes = options.dynamic_shared_bytes,
          .cache = options.cache,
          .driver = options.driver,
          .kernels = options.kernels,
          .spills = options.no_spills ? SpillTrace::all : SpillTrace::none};
}

CheckResult verdict_of(detail::Analysis analysis, const CheckOptions& options) {
  Inspection& inspection = analysis.inspection;
  for (const auto& kernel : inspection.kernels) BudgetCheck(kernel, options, analysis).run();
  const bool ok = !has_errors(inspection.diagnostics);
  if (ok && analysis.doubt) {
    throw Error(analysis.doubt->kind(), format("cannot tell whether {} passes: {}",
                                               inspection.image.name(), analysis.doubt->summary()));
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
  InspectOptions wanted = inspect_options_for(options);
  try {
    return verdict_of(detail::analyse(image, wanted), options);
  } catch (const Error& error) {
    // Without an assembler, the compatibility rules alone may still rule the image out.
    if (error.kind() != ErrorKind::no_compiler) throw;
    wanted.signatures_only = true;
    Inspection inspection = detail::analyse(image, wanted).inspection;
    if (!has_errors(inspection.diagnostics)) throw;
    return {false, std::move(inspection)};
  }
}

CheckResult check(const Source& source, const CompileOptions& compile_options,
                  const CheckOptions& options) {
  require_code(source);
  // sm_90 means what it does to compile(), and not sm_90a, or code would pass that cannot ship.
  CompileOptions exact = compile_options;
  if (!exact.arch) exact.arch = options.arch.value_or(80);
  detail::Analysis analysis = detail::analyse(source, exact, inspect_options_for(options));
  // With __global__ in the text, compile() has given this warning.
  if (analysis.inspection.kernels.empty() && !support::contains(source.text, "__global__")) {
    analysis.inspection.diagnostics.push_back(
        {.severity = Severity::warning, .file = source.name, .message = "no kernel was compiled"});
  }
  return verdict_of(std::move(analysis), options);
}

}  // namespace ptxrt

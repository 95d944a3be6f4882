#include <algorithm>

#include "compile/load_options.hpp"
#include "compile/register_cap.hpp"
#include "compile/tool.hpp"
#include "image/compatibility.hpp"
#include "launch/submission.hpp"
#include "load/jit.hpp"
#include "load/module_state.hpp"
#include "ptxrt/context.hpp"
#include "ptxrt/link.hpp"
#include "support/logging.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using detail::Access;
using support::format;

LoadReport make_report(const Image& image, const DeviceProperties& device,
                       const detail::JitResult& jit) {
  CompilerLog parsed = parse_compiler_log(jit.error_log + "\n" + jit.info_log, image.name());
  return {.name = image.name(),
          .kind = image.kind(),
          .arch = device.arch,
          .emulated = device.emulated,
          .jit_ms = jit.jit_ms,
          .cache = jit.from_cache ? CacheUse::hit : CacheUse::miss,
          .info_log = jit.info_log,
          .error_log = jit.error_log,
          .diagnostics = std::move(parsed.diagnostics),
          .kernels = std::move(parsed.kernels)};
}

/// Machine code runs on every driver of its toolkit's major version, where PTX does not. So if the
/// driver's JIT is too old for an image, or missing, the toolkit may still make it loadable.
std::optional<Compilation> assemble_fallback(const Image& image,
                                             const detail::ContextState& context,
                                             const AssembleOptions& options, CUresult code,
                                             std::vector<Diagnostic>& diagnostics) {
  const DeviceProperties& device = context.properties();
  const auto isa = image.isa_version();
  const bool too_new = code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  if (!isa || !context.capabilities().runs_machine_code ||
      (!too_new && code != CUDA_ERROR_JIT_COMPILER_NOT_FOUND) ||
      ptx::cuda_for_isa(*isa).major > device.driver.major) {
    return std::nullopt;
  }
  try {
    const CompilerInfo& tool = detail::assembler_tool().info(options.cache.value());
    if (tool.version.major > device.driver.major) {
      throw Error(ErrorKind::no_compiler, format("{} is too new for this driver", to_string(tool)));
    }
    return assemble(image, options);
  } catch (const Error& error) {
    std::string_view reason = error.summary();
    diagnostics.push_back(
        {.severity = Severity::note,
         .file = image.name(),
         .message = format("a CUDA {} toolkit could assemble it instead, but: {}",
                           device.driver.major, support::take_until(reason, '\n'))});
    diagnostics.insert(diagnostics.end(), error.diagnostics().begin(), error.diagnostics().end());
    return std::nullopt;
  }
}

[[noreturn]] void fail(const detail::ContextState& context, const Image& image, CUresult code,
                       LoadReport report) {
  if (driver::is_fault(code) || code == CUDA_ERROR_OUT_OF_MEMORY || context.driver().forked) {
    context.fail(code, "loading " + image.name());
  }
  const DeviceProperties& device = context.properties();
  auto explained = detail::load_errors(image, {device.arch, device.driver});
  std::string summary = format("{} does not load on {}: {}", image.name(),
                               to_string(context.device()), describe(context.driver(), code));
  if (explained.empty() && !has_errors(report.diagnostics)) {
    summary += logged_details(context.driver(), code);
  }
  // Where the log repeats one of those reasons, only the copy that has a hint is kept.
  std::erase_if(report.diagnostics, [&](const Diagnostic& logged) {
    return std::ranges::count(explained, logged.message, &Diagnostic::message) != 0;
  });
  report.diagnostics.insert(report.diagnostics.begin(), explained.begin(), explained.end());
  detail::annotate(report.diagnostics, image);
  throw LoadError(std::move(summary), code, std::move(report));
}

}  // namespace

Module Context::load(const Image& image, const LoadOptions& options) const {
  const support::Stopwatch stopwatch;
  const DeviceProperties& device = state_->properties();
  detail::validate(options, {device.arch, device.driver});
  detail::require_loadable(image);

  const auto span = detail::profile_setup(*state_, "load " + image.name());
  detail::JitResult jit = detail::cached_jit(state_, image, options, cache());
  LoadReport report = make_report(image, device, jit);
  if (auto assembled = assemble_fallback(image, *state_, {device.arch, options, cache()}, jit.code,
                                         report.diagnostics)) {
    const auto reason = describe(state_->driver(), jit.code);
    jit = detail::jit(state_, assembled->image, {});
    report = make_report(image, device, jit);
    report.fallback = true;
    report.kernels = assembled->report.kernels;
    // Relocatable or not, this code runs.
    for (auto& kernel : report.kernels) kernel.estimate = false;
    report.diagnostics.push_back({.severity = Severity::note,
                                  .file = image.name(),
                                  .message = format("assembled by {} instead of the driver: {}",
                                                    assembled->report.compiler, reason)});
    report.compilation = std::move(assembled->report);
  }
  report.wall_ms = stopwatch.elapsed_ms();
  if (jit.code != CUDA_SUCCESS) fail(*state_, image, jit.code, std::move(report));

  detail::annotate(report.diagnostics, image);
  if (options != LoadOptions{} && !detail::needs_jit(image, device.arch)) {
    report.diagnostics.push_back({.severity = Severity::warning,
                                  .file = image.name(),
                                  .message = "JIT options have no effect on machine code"});
  } else if (options.force_compile && report.cache == CacheUse::hit) {
    report.diagnostics.push_back({.severity = Severity::warning,
                                  .file = image.name(),
                                  .message = "force_compile cannot reach the PTX inside a fatbin",
                                  .hint = "start the program with CUDA_CACHE_DISABLE=1"});
  }

  auto module = std::make_shared<detail::ModuleState>(jit.module, image, std::move(report));
  // The register counts are known only now. After a fallback, the assembler has warned already.
  if (LoadReport& loaded = module->report();
      !loaded.fallback && options != LoadOptions{} && detail::needs_jit(image, device.arch)) {
    for (auto& warning :
         detail::register_cap_warnings(options, loaded.kernels, {&image, 1}, image.name()))
      loaded.diagnostics.push_back(std::move(warning));
  }
  module->report().wall_ms = stopwatch.elapsed_ms();
  support::log(LogLevel::debug, "loaded {} in {:.2f} ms (cache {})", image.name(),
               module->report().wall_ms, to_string(module->report().cache));
  return Access::make<Module>(std::move(module));
}

}  // namespace ptxrt

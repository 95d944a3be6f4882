#include <algorithm>

#include "compile/load_options.hpp"
#include "compile/register_cap.hpp"
#include "compile/tool.hpp"
#include "image/compatibility.hpp"
#include "launch/submission.hpp"
#include "load/jit.hpp"
#include "load/loader.hpp"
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

struct Loaded {
  std::vector<detail::ModulePart> parts{};
  LoadReport report{};
};

/// Gives `image` to the driver. `code` is that image, or what the driver will take from a fatbin.
Loaded load_one(const Context& context, const Image& image, const Image& code,
                const LoadOptions& options) {
  const support::Stopwatch stopwatch;
  const auto& state = Access::state(context);
  const DeviceProperties& device = state->properties();
  detail::JitResult jit = detail::cached_jit(state, image, options, context.cache());
  LoadReport report = make_report(code, device, jit);
  if (auto assembled = assemble_fallback(code, *state, {device.arch, options, context.cache()},
                                         jit.code, report.diagnostics)) {
    const auto reason = describe(state->driver(), jit.code);
    jit = detail::jit(state, assembled->image, {});
    report = make_report(code, device, jit);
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
  detail::annotate(report.diagnostics, code);
  if (jit.code != CUDA_SUCCESS) fail(*state, image, jit.code, std::move(report));

  const bool may_hide_kernels = is_container(image.kind()) ||
                                (image.outline() != nullptr && !image.outline()->skipped.empty());
  return {{{std::move(jit.module), code, may_hide_kernels}}, std::move(report)};
}

/// Adds the load of a further fatbin to the report of its file.
void add_report(LoadReport& whole, LoadReport part) {
  whole.jit_ms += part.jit_ms;
  whole.info_log += part.info_log;
  whole.error_log += part.error_log;
  whole.fallback = whole.fallback || part.fallback;
  if (!whole.compilation) whole.compilation = std::move(part.compilation);
  std::ranges::move(part.diagnostics, back_inserter(whole.diagnostics));
  std::ranges::move(part.kernels, back_inserter(whole.kernels));
}

/// The image that the device will take from a fatbin. If ptxrt cannot read that, a driver still
/// may, so the fatbin itself stands for it.
Image code_in(const Image& whole, const container::Entry* entry, const detail::Loader& loader,
              LoadReport& report) {
  const detail::Container& file = *detail::container_of(whole);
  try {
    return entry != nullptr ? detail::extract_with_types(file, file.fatbins().front(), *entry)
                            : whole;
  } catch (const InputError& error) {
    if (!loader.runs_machine_code) throw;
    report.diagnostics.push_back(
        {.severity = Severity::warning,
         .file = error.file(),
         .message = "only the driver tells its signatures, since " + error.problem()});
    return whole;
  }
}

/// Loads each fatbin that has code for the device, as the CUDA runtime would.
Loaded load_container(const Context& context, const Image& image, const detail::Container& file,
                      const LoadOptions& options) {
  const detail::Loader loader = detail::loader_of(context.device());
  Loaded loaded{.report = make_report(image, context.device().properties(), {})};
  std::vector<const detail::Fatbin*> lacking;
  std::optional<CacheUse> cache;
  for (const detail::Fatbin& fatbin : file.fatbins()) {
    const auto* entry = detail::selected_entry(fatbin, loader);
    const bool is_last_hope = loaded.parts.empty() && &fatbin == &file.fatbins().back();
    if (entry == nullptr && !fatbin.has_unknown_code && !is_last_hope) {
      lacking.push_back(&fatbin);
      continue;
    }
    // A driver gets the fatbin itself, whose headers have the PTX's compiler options. Where ptxrt
    // sees no code for the device, that driver still has the last word, and words the error.
    const Image whole = detail::part_of(file, {fatbin});
    const Image code = code_in(whole, entry, loader, loaded.report);
    Loaded part;
    try {
      part = load_one(context, loader.runs_machine_code ? whole : code, code, options);
    } catch (const LoadError&) {
      if (entry != nullptr || is_last_hope) throw;
      lacking.push_back(&fatbin);
      continue;
    }
    if (code.kind() == ImageKind::ptx && cache != CacheUse::miss) cache = part.report.cache;
    loaded.parts.push_back(std::move(part.parts.front()));
    add_report(loaded.report, std::move(part.report));
  }
  loaded.report.cache = cache.value_or(CacheUse::miss);
  if (!lacking.empty()) {
    Diagnostic skipped = detail::missing_code_error(file, lacking, loader.platform.gpu);
    skipped.severity = Severity::warning;
    if (!loader.runs_machine_code) skipped.hint = "the emulator runs only PTX; " + skipped.hint;
    loaded.report.diagnostics.push_back(std::move(skipped));
  }
  return loaded;
}

}  // namespace

Module Context::load(const Image& image, const LoadOptions& options) const {
  const support::Stopwatch stopwatch;
  const DeviceProperties& device = state_->properties();
  detail::validate(options, {device.arch, device.driver});
  detail::require_loadable(image);

  const auto span = detail::profile_setup(*state_, "load " + image.name());
  const detail::Container* file = detail::container_of(image);
  auto [parts, report] = file != nullptr ? load_container(*this, image, *file, options)
                                         : load_one(*this, image, image, options);
  const bool has_options = options != LoadOptions{};
  const bool options_apply = has_options && std::ranges::any_of(parts, [&](const auto& part) {
                               return detail::needs_jit(part.code, device.arch);
                             });
  if (has_options && !options_apply) {
    report.diagnostics.push_back({.severity = Severity::warning,
                                  .file = image.name(),
                                  .message = "JIT options have no effect on machine code"});
  } else if (options.force_compile && report.cache == CacheUse::hit) {
    report.diagnostics.push_back({.severity = Severity::warning,
                                  .file = image.name(),
                                  .message = "force_compile cannot reach the PTX inside a fatbin",
                                  .hint = "start the program with CUDA_CACHE_DISABLE=1"});
  }

  auto module = std::make_shared<detail::ModuleState>(std::move(parts), image, std::move(report));
  // The register counts are known only now. After a fallback, the assembler has warned already.
  if (LoadReport& loaded = module->report(); !loaded.fallback && options_apply) {
    std::vector<Image> inputs;
    for (const auto& part : module->parts()) inputs.push_back(part.code);
    for (auto& warning :
         detail::register_cap_warnings(options, loaded.kernels, inputs, image.name()))
      loaded.diagnostics.push_back(std::move(warning));
  }
  module->report().wall_ms = stopwatch.elapsed_ms();
  support::log(LogLevel::debug, "loaded {} in {:.2f} ms (cache {})", image.name(),
               module->report().wall_ms, to_string(module->report().cache));
  return Access::make<Module>(std::move(module));
}

}  // namespace ptxrt

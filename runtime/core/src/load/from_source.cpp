// Context::load() of a source.
#include <map>

#include "cache/store.hpp"
#include "core/device_target.hpp"
#include "launch/submission.hpp"
#include "load/module_state.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

/// Debuggers and profilers read source from disk. So text that is only in memory gets a copy in the
/// cache, and a #line directive that points there.
void add_line_directive(const std::string& name, std::string& text, const Cache& cache) {
  if (support::is_file(name) && Source::read(name).text == text) return;
  if (const auto copy = cache::store_of(cache).save_source(name, text)) {
    using support::replaced;
    text = "#line 1 \"" + replaced(replaced(*copy, "\\", "\\\\"), "\"", "\\\"") + "\"\n" + text;
  }
}

Compilation compile_for(const Context& context, const Source& source, CompileOptions options,
                        const LoadOptions& jit) {
  const auto span =
      detail::profile_setup(*detail::Access::state(context), "compile " + source.name);
  if (!options.cache) options.cache = context.cache();
  options.debug_info = options.debug_info || jit.debug_info;
  if ((jit.line_info || support::environment("PTXRT_LINE_INFO") == "1") && !options.debug_info)
    options.line_info = true;
  options = detail::suited_to(context.device(), std::move(options));
  if (jit != LoadOptions{}) options.output = ImageKind::ptx;
  if (!options.line_info && !options.debug_info) return compile(source, options);

  Source located = source;
  add_line_directive(located.name, located.text, *options.cache);
  for (auto& [name, text] : located.headers) add_line_directive(name, text, *options.cache);
  return compile(located, options);
}

}  // namespace

Module Context::load(const Source& source, CompileOptions options, const LoadOptions& jit) const {
  const support::Stopwatch stopwatch;
  Compilation compilation = compile_for(*this, source, std::move(options), jit);
  Module module = load(compilation.image, jit);

  LoadReport& report = detail::Access::state(module)->report();
  // The driver does not report spills, so the compiler's figures are used.
  std::map<std::string_view, const KernelResources*> logged;
  for (const auto& kernel : compilation.report.kernels) logged.emplace(kernel.name, &kernel);
  for (auto& kernel : report.kernels) {
    if (const auto found = logged.find(kernel.name); found != logged.end()) kernel = *found->second;
  }
  // Where the driver's JIT cache plays no part, the report's hit or miss is that of the compile.
  if (report.kind != ImageKind::ptx || !state_->capabilities().caches_jit)
    report.cache = compilation.report.cache;
  report.compilation = std::move(compilation.report);
  report.wall_ms = stopwatch.elapsed_ms();
  return module;
}

}  // namespace ptxrt

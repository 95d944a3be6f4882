// Reports as people read them.
#include <ostream>
#include <set>

#include "ptxrt/load.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

void print_indented(std::ostream& out, std::string_view text) {
  while (!text.empty()) {
    const auto line = support::take_until(text, '\n');
    if (!support::trim(line).empty()) out << "\n  " << line;
  }
}

std::string what_happened(const LoadReport& report) {
  const auto arch = to_string(report.arch);
  if (report.emulated) {
    return format("emulated {}: decoded in {:.2f} ms, with no JIT and so no log", arch,
                  report.jit_ms);
  }
  if (report.fallback || report.kind == ImageKind::cubin) return "machine code, so no JIT";
  if (report.cache == CacheUse::hit && report.jit_ms > 0) {
    return format("JIT for {} served by the driver's cache; the first compile took {:.2f} ms", arch,
                  report.jit_ms);
  }
  if (report.cache == CacheUse::hit) {
    return format(
        "JIT for {} served by the driver's cache, which keeps no time or log (force_compile "
        "compiles anew)",
        arch);
  }
  if (report.jit_ms == 0 && report.kind != ImageKind::ptx) return "machine code, so no JIT";
  return format("JIT for {} in {:.2f} ms", arch, report.jit_ms);
}

}  // namespace

std::string_view to_string(CacheUse use) { return use == CacheUse::hit ? "hit" : "miss"; }

std::string to_string(const CompilerInfo& compiler) {
  return format("{} {}", compiler.name, to_string(compiler.version));
}

std::ostream& operator<<(std::ostream& out, const CompileReport& report) {
  out << format("{}: compiled for {} by {} in {:.1f} ms", report.name, to_string(report.arch),
                report.compiler, report.compile_ms);
  if (report.relocatable) out << ", as relocatable code";
  if (report.cache == CacheUse::hit) out << " (from the cache)";
  for (const auto& diagnostic : report.diagnostics) print_indented(out, to_string(diagnostic));
  for (const auto& kernel : report.kernels) out << "\n  " << to_string(kernel);
  return out;
}

std::ostream& operator<<(std::ostream& out, const LoadReport& report) {
  if (report.compilation) out << *report.compilation << '\n';
  out << format("{}: {}; loaded in {:.2f} ms", report.name, what_happened(report), report.wall_ms);
  print_indented(out, report.error_log);
  print_indented(out, report.info_log);
  std::set<std::string> in_logs;
  for (auto& said : parse_compiler_log(report.error_log + "\n" + report.info_log, "").diagnostics)
    in_logs.insert(std::move(said.message));
  for (const auto& diagnostic : report.diagnostics) {
    if (!in_logs.contains(diagnostic.message)) print_indented(out, to_string(diagnostic));
  }
  if (!report.compilation || report.compilation->kernels.empty()) {
    for (const auto& kernel : report.kernels) out << "\n  " << to_string(kernel);
  }
  if (!report.arguments_checked) {
    out << "\n  unchecked: neither the image nor this driver tells every kernel's parameters";
  }
  return out;
}

}  // namespace ptxrt

// A LoadReport as text.
#include <ostream>
#include <set>

#include "ptxrt/load.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

std::string describe_jit(const LoadReport& report) {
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

std::ostream& operator<<(std::ostream& out, const LoadReport& report) {
  if (report.compilation) out << *report.compilation << '\n';
  out << format("{}: {}; loaded in {:.2f} ms", report.name, describe_jit(report), report.wall_ms);
  out << support::indented_lines(report.error_log);
  out << support::indented_lines(report.info_log);
  std::set<std::string> in_logs;
  for (auto& said : parse_compiler_log(report.error_log + "\n" + report.info_log, "").diagnostics)
    in_logs.insert(std::move(said.message));
  for (const auto& diagnostic : report.diagnostics) {
    if (!in_logs.contains(diagnostic.message))
      out << support::indented_lines(to_string(diagnostic));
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

// Compilers and a CompileReport as text.
#include <ostream>

#include "ptxrt/toolchain/compile.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {

using support::format;

std::string_view to_string(CacheUse use) { return use == CacheUse::hit ? "hit" : "miss"; }

std::string_view to_string(Compiler compiler) {
  if (compiler == Compiler::automatic) return "auto";
  return compiler == Compiler::nvcc ? "nvcc" : "nvrtc";
}

Compiler compiler_named(std::string_view name) {
  for (const Compiler compiler : {Compiler::automatic, Compiler::nvrtc, Compiler::nvcc}) {
    if (to_string(compiler) == name) return compiler;
  }
  throw Error(ErrorKind::usage,
              format("the compiler is '{}', but must be one of auto, nvrtc, nvcc", name));
}

std::string to_string(const CompilerInfo& compiler) {
  return format("{} {}", compiler.name, to_string(compiler.version));
}

std::ostream& operator<<(std::ostream& out, const CompileReport& report) {
  out << format("{}: compiled for {} by {} in {:.1f} ms", report.name, to_string(report.arch),
                report.compiler, report.compile_ms);
  if (report.relocatable) out << ", as relocatable code";
  if (report.cache == CacheUse::hit) out << " (from the cache)";
  for (const auto& diagnostic : report.diagnostics)
    out << support::indented_lines(to_string(diagnostic));
  for (const auto& kernel : report.kernels) out << "\n  " << to_string(kernel);
  return out;
}

}  // namespace ptxrt

#include "compile/target.hpp"

#include <algorithm>

#include "support/format.hpp"

namespace ptxrt::detail {

bool supports(const CompilerInfo& compiler, Arch arch) {
  if (arch.scope == Arch::Scope::exact && arch.number < 90) return false;
  if (arch.scope == Arch::Scope::family &&
      (arch.number < 100 || compiler.version < Version{12, 9})) {
    return false;
  }
  return std::ranges::count(compiler.architectures, Arch(arch.number)) != 0;
}

void require_support(const CompilerInfo& compiler, Arch arch) {
  if (supports(compiler, arch)) return;
  const auto known =
      support::join(compiler.architectures, ", ", [](Arch a) { return to_string(a); });
  throw Error(
      ErrorKind::no_compiler,
      support::format("{} {} ({}) does not compile for {}\n  it knows {}; `a` targets start "
                      "at sm_90, and `f` at sm_100",
                      compiler.name, to_string(compiler.version), compiler.path.string(),
                      to_string(arch), known));
}

CompileOptions suited_to(const Device& device, CompileOptions options) {
  const Arch gpu = device.arch();
  if (!options.arch) {
    const CompilerInfo& compiler = nvrtc_info();
    // The newest that the GPU can run; if even the oldest is too new, compiling says so.
    options.arch = gpu;
    for (const Arch arch : compiler.architectures) {
      if (arch <= gpu) options.arch = arch;
    }
    if (options.arch == gpu && gpu.number >= 90 && !device.is_emulated()) {
      options.arch = Arch(gpu.number, Arch::Scope::exact);
    }
  }
  const bool machine_code = !device.is_emulated() && options.arch->cubin_runs_on(gpu);
  options.output = machine_code ? ImageKind::cubin : ImageKind::ptx;
  return options;
}

}  // namespace ptxrt::detail

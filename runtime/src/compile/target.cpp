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
  throw Error(ErrorKind::no_compiler,
              support::format("{} ({}) does not compile for {}\n  it knows {}; `a` targets start "
                              "at sm_90, and `f` at sm_100",
                              to_string(compiler), compiler.path.string(), to_string(arch), known));
}

Arch specific_target(const CompilerInfo& compiler, Arch gpu) {
  const Arch exact(gpu.number, Arch::Scope::exact);
  return gpu.scope == Arch::Scope::onward && supports(compiler, exact) ? exact : gpu;
}

CompileOptions suited_to(const Device& device, CompileOptions options) {
  if (!options.arch) options.arch = target_for(device);
  const bool machine_code = !device.is_emulated() && options.arch->cubin_runs_on(device.arch());
  options.output = machine_code ? ImageKind::cubin : ImageKind::ptx;
  return options;
}

}  // namespace ptxrt::detail

ptxrt::Arch ptxrt::target_for(const Device& device) {
  const CompilerInfo& compiler = nvrtc_info();
  const Arch gpu = device.arch();
  Arch newest = gpu;  // If even the compiler's oldest is too new, compiling says so.
  for (const Arch arch : compiler.architectures) {
    if (arch <= gpu) newest = arch;
  }
  return newest == gpu && !device.is_emulated() ? detail::specific_target(compiler, gpu) : newest;
}

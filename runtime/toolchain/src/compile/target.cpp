#include "compile/target.hpp"

#include <algorithm>

#include "compile/tool.hpp"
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

Arch best_target(const CompilerInfo& compiler, Arch gpu, bool emulated) {
  Arch newest = gpu;  // If even the compiler's oldest is too new, compiling says so.
  for (const Arch arch : compiler.architectures) {
    if (arch <= gpu && gpu.scope == Arch::Scope::onward) newest = arch;
  }
  return newest == gpu && !emulated ? specific_target(compiler, gpu) : newest;
}

CompileOptions suited_to(const Device& device, CompileOptions options) {
  const CompilerInfo& compiler = nvrtc_tool().info(or_default(options.cache));
  if (!options.arch) options.arch = best_target(compiler, device.arch(), device.is_emulated());
  const bool machine_code = !device.is_emulated() && options.arch->cubin_runs_on(device.arch());
  options.output = machine_code ? ImageKind::cubin : ImageKind::ptx;
  return options;
}

}  // namespace ptxrt::detail

ptxrt::Arch ptxrt::target_for(const Device& device) {
  return detail::best_target(nvrtc_info(), device.arch(), device.is_emulated());
}

ptxrt::Arch ptxrt::target_for(Arch gpu) { return detail::best_target(nvrtc_info(), gpu, false); }

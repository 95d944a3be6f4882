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

Arch nearest_target(const CompilerInfo& compiler, Arch gpu) {
  Arch newest = gpu;  // If even the compiler's oldest target is too new, compiling says so.
  for (const Arch arch : compiler.architectures) {
    if (arch <= gpu && gpu.scope == Arch::Scope::onward) newest = arch;
  }
  return newest;
}

Arch best_target(const CompilerInfo& compiler, Arch gpu) {
  const Arch nearest = nearest_target(compiler, gpu);
  return nearest == gpu ? specific_target(compiler, gpu) : nearest;
}

}  // namespace ptxrt::detail

ptxrt::Arch ptxrt::target_for(Arch gpu) { return detail::best_target(nvrtc_info(), gpu); }

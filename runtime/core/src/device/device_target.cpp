#include "core/device_target.hpp"

#include "compile/target.hpp"
#include "compile/tool.hpp"
#include "core/device_state.hpp"

namespace ptxrt {
namespace {

Arch device_target(const CompilerInfo& compiler, const Device& device) {
  return device.arch().number <= detail::capabilities_of(device).newest_full_isa
             ? detail::best_target(compiler, device.arch())
             : detail::nearest_target(compiler, device.arch());
}

}  // namespace

CompileOptions detail::suited_to(const Device& device, CompileOptions options) {
  const CompilerInfo& compiler = source_compiler(options);
  if (!options.arch) options.arch = device_target(compiler, device);
  const bool machine_code =
      capabilities_of(device).runs_machine_code && options.arch->cubin_runs_on(device.arch());
  options.output = machine_code ? ImageKind::cubin : ImageKind::ptx;
  return options;
}

Arch target_for(const Device& device) { return device_target(nvrtc_info(), device); }

}  // namespace ptxrt

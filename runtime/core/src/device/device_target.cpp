#include "core/device_target.hpp"

#include "compile/target.hpp"
#include "compile/tool.hpp"

namespace ptxrt {
namespace {

Arch device_target(const CompilerInfo& compiler, const Device& device) {
  return !device.is_emulated() ? detail::best_target(compiler, device.arch())
                               : detail::nearest_target(compiler, device.arch());
}

}  // namespace

CompileOptions detail::suited_to(const Device& device, CompileOptions options) {
  const CompilerInfo& compiler = nvrtc_tool().info(or_default(options.cache));
  if (!options.arch) options.arch = device_target(compiler, device);
  const bool machine_code = !device.is_emulated() && options.arch->cubin_runs_on(device.arch());
  options.output = machine_code ? ImageKind::cubin : ImageKind::ptx;
  return options;
}

Arch target_for(const Device& device) { return device_target(nvrtc_info(), device); }

}  // namespace ptxrt

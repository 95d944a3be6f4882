#include "inspect/inspector.hpp"
#include "load/loader.hpp"
#include "load/module_state.hpp"
#include "ptxrt/inspect.hpp"

namespace ptxrt {

Inspection inspect(const Module& module, std::size_t dynamic_shared_bytes) {
  const LoadReport& report = module.report();
  Inspection inspection = detail::list_kernels(module.image(), module.kernels());
  inspection.arch = report.arch;
  const detail::ModuleState& state = *detail::Access::state(module);
  detail::list_images(inspection, detail::loader_of(state.context().device()));
  for (const detail::ModulePart& part : state.parts()) detail::add_symbols(inspection, part.code);
  if (report.compilation) {
    inspection.diagnostics = report.compilation->diagnostics;
    inspection.headers = report.compilation->headers;
  }
  inspection.diagnostics.insert(inspection.diagnostics.end(), report.diagnostics.begin(),
                                report.diagnostics.end());
  detail::add_resource_usage(inspection, report.kernels,
                             report.emulated ? "the emulator" : "the driver", dynamic_shared_bytes);
  return inspection;
}

}  // namespace ptxrt

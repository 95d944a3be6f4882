// What a compile or a load tells: diagnostics, signatures, resources and reports.
#include "api/bindings.hpp"
#include "base/record.hpp"

namespace ptxrt::python {
namespace {

void bind_diagnostics(nb::module_& module) {
  Record<Origin>(module, "Origin", "A line of CUDA source.")
      .field("file", &Origin::file)
      .field("line", &Origin::line);
  Record<Diagnostic>(module, "Diagnostic", "An error, a warning or a note about device code.")
      .field("severity", &Diagnostic::severity, "'error', 'warning' or 'note'.")
      .field("file", &Diagnostic::file)
      .field("line", &Diagnostic::line, "Counted from 1; 0 if unknown.")
      .field("column", &Diagnostic::column, "Counted from 1; 0 if unknown.")
      .field("message", &Diagnostic::message)
      .field("hint", &Diagnostic::hint, "How to fix the problem; may be empty.")
      .field("excerpt", &Diagnostic::excerpt, "The offending line, if known.")
      .field("origin", &Diagnostic::origin, "The source line that a line of PTX came from.")
      .field("count", &Diagnostic::count, "How often the message occurred.")
      .field("rule", &Diagnostic::rule, "The budget of check() that is exceeded, if any.")
      .printable();
}

void bind_signatures(nb::module_& module) {
  Record<Parameter>(module, "Parameter", "A kernel parameter.")
      .field("name", &Parameter::name)
      .field("type", &Parameter::type, "The PTX type, such as 'f32'.")
      .field("size", &Parameter::size, "In bytes.")
      .field("alignment", &Parameter::alignment, "In bytes.")
      .field("kind", &Parameter::kind, "Such as 'pointer', 'floating' or 'unknown'.")
      .field("cxx_type", &Parameter::cxx_type, "Such as 'float const*'; empty if unknown.");
  Record<Signature>(module, "Signature", "A kernel's name, parameters and launch bounds.")
      .field("name", &Signature::name, "The symbol.")
      .field("demangled", &Signature::demangled)
      .field("parameters", &Signature::parameters)
      .field("known", &Signature::known, "False if the parameters are unknown.")
      .field("required_block", &Signature::required_block)
      .field("max_threads", &Signature::max_threads)
      .printable();
  Record<GlobalVariable>(module, "GlobalVariable", "A __device__ or __constant__ variable.")
      .field("name", &GlobalVariable::name)
      .field("size", &GlobalVariable::size, "In bytes.")
      .field("constant", &GlobalVariable::constant);
  Record<KernelResources>(module, "KernelResources",
                          "A kernel's resource usage. A figure that no tool reported is None.")
      .field("name", &KernelResources::name, "The symbol.")
      .field("registers", &KernelResources::registers, "Per thread.")
      .field("spill_bytes", &KernelResources::spill_bytes)
      .field("spill_load_bytes", &KernelResources::spill_load_bytes)
      .field("stack_bytes", &KernelResources::stack_bytes, "Per thread.")
      .field("shared_bytes", &KernelResources::shared_bytes, "Static, per block.")
      .field("constant_bytes", &KernelResources::constant_bytes)
      .field("barriers", &KernelResources::barriers)
      .field("estimate", &KernelResources::estimate, "True for figures of relocatable code.")
      .printable();
}

}  // namespace

void bind_reports(nb::module_& module) {
  bind_diagnostics(module);
  bind_signatures(module);
  Record<CompileReport>(module, "CompileReport", "What compile(), assemble() or link() did.")
      .field("name", &CompileReport::name)
      .field("compiler", &CompileReport::compiler, "Such as 'NVRTC 13.0'.")
      .field("arch", &CompileReport::arch)
      .field("compile_ms", &CompileReport::compile_ms, "After a hit, that of the first compile.")
      .field("relocatable", &CompileReport::relocatable)
      .field("cache", &CompileReport::cache, "'hit' or 'miss'.")
      .field("log", &CompileReport::log, "The compiler's log, unedited.")
      .field("diagnostics", &CompileReport::diagnostics)
      .field("kernels", &CompileReport::kernels, "Resource usage; only a cubin has it.")
      .field("headers", &CompileReport::headers, "The files that were included.")
      .printable()
      .html("report_html");
  Record<LoadReport>(module, "LoadReport", "What the driver did to load an image.")
      .field("name", &LoadReport::name)
      .field("kind", &LoadReport::kind, "The image's kind, such as 'ptx'.")
      .field("arch", &LoadReport::arch, "The device's architecture.")
      .field("emulated", &LoadReport::emulated)
      .field("jit_ms", &LoadReport::jit_ms, "The JIT time that the driver reports.")
      .field("wall_ms", &LoadReport::wall_ms, "The wall time of the whole load.")
      .field("cache", &LoadReport::cache, "'hit' if nothing was compiled, else 'miss'.")
      .field("info_log", &LoadReport::info_log)
      .field("error_log", &LoadReport::error_log)
      .field("diagnostics", &LoadReport::diagnostics)
      .field("kernels", &LoadReport::kernels)
      .field("arguments_checked", &LoadReport::arguments_checked,
             "False if some kernel's parameters are unknown.")
      .field("fallback", &LoadReport::fallback, "True if the toolkit assembled for the driver.")
      .field("compilation", &LoadReport::compilation, "The compiler's report, if one ran.")
      .printable()
      .html("report_html");
}

}  // namespace ptxrt::python

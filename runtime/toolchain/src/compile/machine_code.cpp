#include "compile/machine_code.hpp"

#include "ptxrt/toolchain/link.hpp"

namespace ptxrt::detail {

bool has_ptxas() {
  try {
    return !ptxas_info().path.empty();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler) throw;
    return false;
  }
}

Image machine_code(const Source& source, CompileOptions options, const Image& ptx, Arch gpu) {
  options.output = ImageKind::cubin;
  options.arch = cubin_target(ptx.target().value(), gpu);
  if (!has_ptxas()) return compile(source, options).image;
  try {
    return assemble(ptx, {.arch = gpu}).image;
  } catch (const CompileError&) {
    compile(source, options);
    throw;
  }
}

}  // namespace ptxrt::detail

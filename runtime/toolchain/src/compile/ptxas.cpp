#include "compile/ptxas.hpp"

#include "compile/tool.hpp"
#include "compile/toolkit.hpp"
#include "ptxrt/toolchain/link.hpp"
#include "support/format.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

namespace fs = std::filesystem;
using support::format;

CompilerInfo describe_ptxas() {
  const fs::path& path = detail::ptxas_tool().file();
  // The help describes --gpu-name with a list of its values in quotes. Other options' examples may
  // name older architectures.
  const std::string help = support::run_program(path, {"--help"});
  std::string_view values =
      std::string_view(help).substr(std::min(help.find("\n--gpu-name"), help.size()));
  values.remove_prefix(std::min(values.find("Allowed values"), values.size()));
  return {"ptxas", detail::version_of(path), path,
          detail::architectures_in(values.substr(0, values.find("\n--")))};
}

fs::path find_ptxas() {
  if (auto found = detail::toolkit_program("ptxas")) return *found;
  throw Error(ErrorKind::no_compiler, "the CUDA toolkit has no bin/ptxas");
}

}  // namespace

detail::Tool& detail::ptxas_tool() {
  // Revision 1, since a cached entry of revision 0 lacks the architectures that ptxrt did not know.
  return support::singleton([] { return Tool(find_ptxas(), describe_ptxas, 1); });
}

const CompilerInfo& ptxas_info() { return detail::ptxas_tool().info(default_cache()); }

detail::ToolRun detail::run_ptxas(const Image& ptx, std::vector<std::string> flags) {
  const support::MemoryFile input(ptx.content());
  const support::MemoryFile output;
  flags.insert(flags.end(), {input.path(), "-o", output.path()});
  const std::string log =
      support::run_program(ptxas_tool().file(), std::move(flags), {&input, &output});

  ToolRun run{.log = with_input_renamed(log, input.path(), ptx.name()), .cubin = output.read()};
  run.succeeded = !run.cubin.empty();
  // Only an error message about the PTX means that the PTX is at fault.
  if (!run.succeeded && support::contains(log, "Memory allocation failure"))
    throw Error(ErrorKind::out_of_memory, "ptxas ran out of host memory assembling " + ptx.name());
  if (!run.succeeded && !has_errors(parse_compiler_log(run.log, ptx.name()).diagnostics)) {
    throw Error(ErrorKind::no_compiler,
                support::format("{} made no cubin, and named no error in {}: {}",
                                ptxas_tool().file().string(), ptx.name(),
                                support::excerpt(support::trim(log), 400)));
  }
  return run;
}

}  // namespace ptxrt

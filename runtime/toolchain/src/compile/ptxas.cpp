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
  const std::string banner = support::run_program(path, {"--version"});
  std::string_view rest =
      std::string_view(banner).substr(std::min(banner.find("release "), banner.size()));
  support::consume(rest, "release ");
  const auto version = Version::parse(support::take_until(rest, ','));
  if (!version)
    throw Error(ErrorKind::no_compiler, format("{} does not tell its version", path.string()));
  return {"ptxas", *version, path, detail::architectures_of(*version)};
}

}  // namespace

detail::Tool& detail::ptxas_tool() {
  return support::singleton([] { return Tool(find_toolkit_program("ptxas"), describe_ptxas); });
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

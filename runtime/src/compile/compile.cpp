#include <algorithm>

#include "compile/nvrtc.hpp"
#include "compile/target.hpp"
#include "compile/toolkit.hpp"
#include "image_state.hpp"
#include "logging.hpp"
#include "obstacles.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

void validate(const Source& source, const CompileOptions& options) {
  const ImageKind output = options.output;
  if (output != ImageKind::ptx && output != ImageKind::cubin && output != ImageKind::lto_ir) {
    throw Error(
        ErrorKind::usage,
        format("cannot compile to a {}: the output is ptx, cubin or lto_ir", to_string(output)));
  }
  const auto refuse_nul = [](const std::string& name, std::string_view text) {
    const auto offset = text.find('\0');
    if (offset >= text.find_last_not_of('\0') || text.find_last_not_of('\0') == text.npos) return;
    throw InputError(name, 0, format("not CUDA C++: there is a NUL byte at offset {}", offset));
  };
  refuse_nul(source.name, source.text);
  for (const auto& [name, text] : source.headers) refuse_nul(name, text);
}

std::vector<std::string> flags_for(const CompileOptions& options, Arch arch) {
  const std::string real = to_string(arch);
  std::vector<std::string> flags;
  if (options.output == ImageKind::cubin) {
    flags = {"-arch=" + real, "-Xptxas=-v"};
  } else {
    flags = {"-arch=compute_" + real.substr(real.find('_') + 1)};
  }
  if (options.output == ImageKind::lto_ir) flags.emplace_back("-dlto");
  if (options.relocatable || options.output == ImageKind::lto_ir) flags.emplace_back("-rdc=true");
  if (options.line_info) flags.emplace_back("-lineinfo");
  if (options.debug_info) flags.emplace_back("-G");
  const auto names_standard = [](const std::string& flag) {
    return flag.starts_with("-std") || flag.starts_with("--std");
  };
  if (std::ranges::none_of(options.flags, names_standard)) flags.emplace_back("-std=c++20");

  for (const auto& [name, value] : options.defines) flags.push_back(format("-D{}={}", name, value));
  for (const auto& folder : options.include_dirs) flags.push_back("-I" + folder.string());
  flags.insert(flags.end(), options.flags.begin(), options.flags.end());
  for (const auto& folder : detail::toolkit_include_dirs(nvrtc_info().path)) {
    flags.push_back("-I" + folder.string());
  }
  return flags;
}

}  // namespace

Source Source::read(const std::filesystem::path& path) {
  return {.name = path.string(),
          .text = support::without_byte_order_mark(support::read_file(path, Image::max_bytes))};
}

Compilation compile(const Source& source, const CompileOptions& options) {
  validate(source, options);
  const CompilerInfo& compiler = nvrtc_info();
  const Arch arch = options.arch.value_or(
      options.output == ImageKind::ptx ? compiler.architectures.front() : Arch(80));
  detail::require_support(compiler, arch);

  const support::Stopwatch stopwatch;
  detail::NvrtcResult result =
      detail::run_nvrtc({source.name, source.text, source.headers, flags_for(options, arch),
                         options.names, options.output});
  const std::string ptx_name = source.name + ".ptx";
  CompilerLog parsed = parse_compiler_log(result.log, ptx_name);
  for (auto& kernel : parsed.kernels) kernel.estimate = options.relocatable;
  CompileReport report{.name = source.name,
                       .compiler = format("{} {}", compiler.name, to_string(compiler.version)),
                       .arch = arch,
                       .compile_ms = stopwatch.elapsed_ms(),
                       .log = std::move(result.log),
                       .diagnostics = std::move(parsed.diagnostics),
                       .kernels = std::move(parsed.kernels)};
  detail::log(LogLevel::debug, "compiled {} in {:.1f} ms", source.name, report.compile_ms);
  if (!result.failure.empty()) {
    auto summary = format("{} does not compile for {}", source.name, to_string(arch));
    if (!has_errors(report.diagnostics)) summary += ": " + result.failure;
    throw CompileError(summary, std::move(report));
  }

  if (options.output == ImageKind::cubin) {
    const Image ptx = Image::from_string(std::move(result.ptx), ptx_name);
    detail::annotate(report.diagnostics, ptx);
    result.code = with_signatures(std::move(result.code), ptx.kernels());
  }
  // Line numbers in later messages count lines of PTX, so the name must not be the source's.
  const auto name = format("{}.{}", source.name, to_string(options.output));
  return {detail::make_image(std::move(result.code), name, std::move(result.lowered_names)),
          std::move(report)};
}

}  // namespace ptxrt

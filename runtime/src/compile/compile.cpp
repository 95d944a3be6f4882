#include <algorithm>

#include "compile/headers.hpp"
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
  flags.insert(flags.end(), options.flags.begin(), options.flags.end());
  return flags;
}

/// Runs NVRTC, and lists the files that it read.
detail::NvrtcResult run(const Source& source, const CompileOptions& options, Arch arch,
                        std::vector<std::filesystem::path>& headers) {
  detail::NvrtcJob job{source.name,
                       source.text,
                       detail::with_standard_headers(source, options),
                       flags_for(options, arch),
                       options.names,
                       options.output};
  auto folders = options.include_dirs;
  for (auto& folder : detail::toolkit_include_dirs(nvrtc_info().path))
    folders.push_back(std::move(folder));
  for (const auto& folder : folders) job.flags.push_back("-I" + folder.string());

  // The trace needs somewhere to go; a compile must not fail for want of that.
  std::optional<support::TemporaryFolder> folder;
  try {
    if (nvrtc_info().version >= Version{12, 8}) folder.emplace();
  } catch (const InputError& error) {
    detail::log(LogLevel::debug, "{}", error.what());
  }
  if (folder) job.flags.push_back("--fdevice-time-trace=" + (*folder / "trace").string());
  detail::NvrtcResult result = detail::run_nvrtc(job);
  if (folder && std::filesystem::exists(*folder / "trace.json")) {
    headers = detail::traced_headers(support::read_file(*folder / "trace.json"), job.headers);
  } else {
    headers = detail::scanned_headers(source, folders);
  }
  return result;
}

}  // namespace

Source Source::read(const std::filesystem::path& path) {
  return {.name = path.string(),
          .text = support::without_byte_order_mark(support::read_file(path, Image::max_bytes))};
}

void CompileOptions::define(std::string_view assignment) {
  const bool has_value = support::contains(assignment, "=");
  const std::string name(support::take_until(assignment, '='));
  defines[name] = has_value ? assignment : "1";
}

Compilation compile(const Source& source, const CompileOptions& options) {
  validate(source, options);
  const CompilerInfo& compiler = nvrtc_info();
  const Arch arch = options.arch.value_or(
      options.output == ImageKind::ptx ? compiler.architectures.front() : Arch(80));
  detail::require_support(compiler, arch);

  const support::Stopwatch stopwatch;
  CompileReport report{.name = source.name,
                       .compiler = to_string(compiler),
                       .arch = arch,
                       .relocatable = options.relocatable || options.output == ImageKind::lto_ir};
  detail::NvrtcResult result = run(source, options, arch, report.headers);
  report.compile_ms = stopwatch.elapsed_ms();
  detail::log(LogLevel::debug, "compiled {} in {:.1f} ms", source.name, report.compile_ms);

  const std::string ptx_name = source.name + ".ptx";
  CompilerLog parsed = parse_compiler_log(result.log, ptx_name);
  report.log = std::move(result.log);
  report.diagnostics = std::move(parsed.diagnostics);
  report.kernels = std::move(parsed.kernels);
  for (auto& kernel : report.kernels) kernel.estimate = report.relocatable;

  if (!result.ptx.empty()) {
    if (!result.failure.empty() && !options.line_info && !options.debug_info) {
      // Only the assembler objects. Line information will show which CUDA line it means.
      CompileOptions located = options;
      located.line_info = true;
      return compile(source, located);
    }
    const Image ptx = Image::from_string(std::move(result.ptx), ptx_name);
    detail::annotate(report.diagnostics, ptx);
    result.code = with_signatures(std::move(result.code), ptx.kernels());
  }
  if (!result.failure.empty()) {
    auto summary = format("{} does not compile for {}", source.name, to_string(arch));
    if (!has_errors(report.diagnostics)) summary += ": " + result.failure;
    throw CompileError(summary, std::move(report));
  }
  // Line numbers in later messages count lines of PTX, so the name must not be the source's.
  const auto name = format("{}.{}", source.name, to_string(options.output));
  return {detail::make_image(std::move(result.code), name, std::move(result.lowered_names)),
          std::move(report)};
}

}  // namespace ptxrt

#include <algorithm>

#include "compile/headers.hpp"
#include "compile/includes.hpp"
#include "compile/nvrtc.hpp"
#include "compile/target.hpp"
#include "compile/tool.hpp"
#include "compile/toolkit.hpp"
#include "load/image_state.hpp"
#include "load/obstacles.hpp"
#include "logging.hpp"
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

detail::NvrtcJob job_for(const Source& source, const CompileOptions& options,
                         const CompilerInfo& compiler) {
  detail::NvrtcJob job{source.name,
                       source.text,
                       detail::with_standard_headers(source, options),
                       flags_for(options, options.arch.value()),
                       options.names,
                       options.output,
                       detail::toolkit_include_dirs(compiler.path)};
  for (const auto& folder : options.include_dirs) job.flags.push_back("-I" + folder.string());
  for (const auto& folder : job.toolkit_dirs) job.flags.push_back("-I" + folder.string());
  return job;
}

/// Runs NVRTC, and lists the headers that it read.
std::pair<detail::NvrtcResult, detail::HeadersRead> run_and_trace(detail::NvrtcJob job,
                                                                  Version version) {
  // The trace needs somewhere to go; a compile must not fail for want of that.
  std::optional<support::TemporaryFolder> folder;
  try {
    if (version >= Version{12, 8}) folder.emplace();
  } catch (const InputError& error) {
    detail::log(LogLevel::debug, "{}", error.what());
  }
  if (folder) job.flags.push_back("--fdevice-time-trace=" + (*folder / "trace").string());
  detail::NvrtcResult result = detail::run_nvrtc(job);
  const bool traced = folder && support::is_file(*folder / "trace.json");
  const std::string trace = traced ? support::read_file(*folder / "trace.json") : "";
  // A full disk cuts the trace short.
  const bool whole = support::trim(trace).ends_with("]}");
  return {std::move(result),
          whole ? detail::traced_headers(trace, job) : detail::scanned_headers(job)};
}

detail::FreshCompilation compile_anew(const Source& source, const CompileOptions& options,
                                      const CompilerInfo& compiler) {
  const cache::Checkpoint checkpoint;
  const support::Stopwatch stopwatch;
  const detail::NvrtcJob job = job_for(source, options, compiler);
  auto [result, read] = run_and_trace(job, compiler.version);

  const std::string ptx_name = source.name + ".ptx";
  CompilerLog parsed = parse_compiler_log(result.log, ptx_name);
  CompileReport report{.name = source.name,
                       .compiler = to_string(compiler),
                       .arch = options.arch.value(),
                       .compile_ms = stopwatch.elapsed_ms(),
                       .relocatable = options.relocatable || options.output == ImageKind::lto_ir,
                       .log = std::move(result.log),
                       .diagnostics = std::move(parsed.diagnostics),
                       .kernels = std::move(parsed.kernels),
                       .headers = {read.files.begin(), read.files.end()}};
  for (auto& kernel : report.kernels) kernel.estimate = report.relocatable;

  if (!result.ptx.empty()) {
    if (!result.failure.empty() && !options.line_info && !options.debug_info) {
      // Only the assembler objects. Line information will show which CUDA line it means.
      CompileOptions located = options;
      located.line_info = true;
      return {compile_anew(source, located, compiler).compilation, std::nullopt};
    }
    const Image ptx = Image::from_string(std::move(result.ptx), ptx_name);
    detail::annotate(report.diagnostics, ptx);
    result.code = with_signatures(std::move(result.code), ptx.kernels());
  }
  if (!result.failure.empty()) {
    auto summary = format("{} does not compile for {}", source.name, to_string(report.arch));
    if (!has_errors(report.diagnostics)) summary += ": " + result.failure;
    throw CompileError(summary, std::move(report));
  }

  // Line numbers in later messages count lines of PTX, so the name must not be the source's.
  const auto name = format("{}.{}", source.name, to_string(options.output));
  const auto paths = detail::paths_that_matter(job, read);
  Image image = detail::make_image(std::move(result.code), name, std::move(result.lowered_names));
  if (image.kernels().empty() && !report.relocatable &&
      support::contains(source.text, "__global__")) {
    report.diagnostics.push_back(
        {.severity = Severity::warning,
         .file = source.name,
         .message = "no kernel was compiled",
         .hint = "a template needs its arguments: give 'k<float>' in `names`, or to --name"});
  }
  return {{std::move(image), std::move(report)}, paths ? checkpoint.record(*paths) : std::nullopt};
}

}  // namespace

cache::Key detail::compile_key(const Source& source, const CompileOptions& options,
                               const cache::Digest& build, const std::filesystem::path& compiler) {
  // Line information holds absolute paths.
  const auto names_lines = [](const std::string& flag) {
    return support::contains(flag, "line") || support::contains(flag, "debug") || flag == "-G";
  };
  const bool has_paths =
      options.line_info || options.debug_info || std::ranges::any_of(options.flags, names_lines);
  std::error_code ignored;
  return cache::Key("compile", build, compiler, source.name, source.text, source.headers,
                    options.output, options.arch, options.defines, options.include_dirs,
                    options.names, options.line_info, options.debug_info, options.relocatable,
                    options.flags, has_paths ? std::filesystem::current_path(ignored) : "");
}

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
  const Cache cache = detail::or_default(options.cache);
  detail::Tool& tool = detail::nvrtc_tool();
  const CompilerInfo& compiler = tool.info(cache);
  CompileOptions settled = options;
  settled.arch = options.arch.value_or(
      options.output == ImageKind::ptx ? compiler.architectures.front() : Arch(80));
  detail::require_support(compiler, *settled.arch);

  Compilation compiled =
      tool.through(cache, detail::compile_key(source, settled, tool.build(), tool.file()),
                   [&] { return compile_anew(source, settled, compiler); });
  for (auto& header : compiled.report.headers) {
    if (header.is_relative()) header = std::filesystem::absolute(header);
  }
  return compiled;
}

}  // namespace ptxrt

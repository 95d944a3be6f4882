#include <sys/resource.h>

#include <algorithm>

#include "compile/headers.hpp"
#include "compile/includes.hpp"
#include "compile/line_ends.hpp"
#include "compile/nvrtc.hpp"
#include "compile/parameter_types.hpp"
#include "compile/precompiled_headers.hpp"
#include "compile/target.hpp"
#include "compile/tool.hpp"
#include "compile/toolkit.hpp"
#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "support/files.hpp"
#include "support/logging.hpp"
#include "support/memory_file.hpp"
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

/// The file for NVRTC's time trace. NVRTC crashes on a failed write, so it links to a MemoryFile.
class TraceFile {
 public:
  TraceFile() {
    constexpr rlim_t ample_bytes = rlim_t{1} << 30U;
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < ample_bytes)
      throw Error(ErrorKind::no_compiler, "the size of files is limited");
    std::filesystem::create_symlink(file_.path(), folder_ / "trace.json");
  }

  [[nodiscard]] std::string flag() const {
    return "--fdevice-time-trace=" + (folder_ / "trace").string();
  }
  [[nodiscard]] std::string read() const { return file_.read(); }

 private:
  support::MemoryFile file_;
  support::TemporaryFolder folder_;
};

/// Runs NVRTC, and lists the headers that it read.
std::pair<detail::NvrtcResult, detail::HeadersRead> run_and_trace(detail::NvrtcJob job,
                                                                  Version version) {
  // The time trace names headers from CUDA 13 on. NVRTC leaks memory with each trace, so none is
  // asked for unless files may be read. If the trace file cannot be made, the compile goes without.
  std::optional<TraceFile> file;
  try {
    if (version >= Version{13, 0} && detail::may_read_files(job)) file.emplace();
  } catch (const std::runtime_error& error) {
    support::log(LogLevel::debug, "NVRTC's headers are not traced: {}", error.what());
  }
  if (file) job.flags.push_back(file->flag());
  detail::NvrtcResult result = detail::run_nvrtc(job);
  const std::string trace = file ? file->read() : "";
  const bool whole = support::trim(trace).ends_with("]}");
  return {std::move(result),
          whole ? detail::traced_headers(trace, job) : detail::scanned_headers(job)};
}

/// As run_and_trace(), but drops the precompiled-header flags unless the headers cannot be stale.
std::pair<detail::NvrtcResult, detail::HeadersRead> run_with_safe_flags(
    detail::NvrtcJob job, const Source& source, Version version, std::vector<Diagnostic>& notes) {
  if (!detail::asks_for_pch(job.flags)) return run_and_trace(std::move(job), version);
  // The scanned headers replace a trace, which would not list those inside a precompiled header.
  auto headers = detail::headers_safe_to_precompile(job, source);
  if (headers) {
    // The disk may have no room for the precompiled header, so a failure is retried without one.
    detail::NvrtcResult result = detail::run_nvrtc(job);
    if (result.failure.empty()) return {std::move(result), std::move(*headers)};
  }
  Diagnostic note = detail::remove_pch_flags(job);
  if (!headers) notes.push_back(std::move(note));
  return run_and_trace(std::move(job), version);
}

/// A copy of the source if it has lines that end in CR alone, with LF there instead.
std::optional<Source> with_lf_line_ends(const Source& source) {
  const auto has_cr = [](const auto& header) { return support::contains(header.second, "\r"); };
  if (!support::contains(source.text, "\r") && std::ranges::none_of(source.headers, has_cr))
    return std::nullopt;
  Source normalised = source;
  normalised.text = detail::with_cr_as_line_end(std::move(normalised.text));
  for (auto& [name, text] : normalised.headers) text = detail::with_cr_as_line_end(std::move(text));
  if (normalised.text == source.text && normalised.headers == source.headers) return std::nullopt;
  return normalised;
}

detail::FreshCompilation compile_uncached(const Source& source, const CompileOptions& options,
                                          const CompilerInfo& compiler) {
  const cache::Checkpoint checkpoint;
  const support::Stopwatch stopwatch;
  const detail::NvrtcJob job = job_for(source, options, compiler);
  std::vector<Diagnostic> notes;
  auto [result, read] = run_with_safe_flags(job, source, compiler.version, notes);
  for (const auto& header : read.files) {
    if (!detail::is_in_toolkit(header, job)) detail::refuse_cr_line_ends(header);
  }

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
  report.diagnostics.insert(report.diagnostics.end(), notes.begin(), notes.end());

  if (!result.ptx.empty()) {
    if (!result.failure.empty() && !options.line_info && !options.debug_info) {
      // Only the assembler failed. Compiling with line information maps its errors to CUDA lines.
      CompileOptions located = options;
      located.line_info = true;
      return {compile_uncached(source, located, compiler).compilation, std::nullopt};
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
  const auto paths = detail::dependency_paths(job, read);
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
  // A cache may hold stale code from a version that passed the PCH options on unchecked.
  std::vector<std::string> flags = options.flags;
  if (asks_for_pch(flags)) flags.emplace_back("checked PCH");
  std::error_code ignored;
  return cache::Key("compile", build, compiler, source.name, source.text, source.headers,
                    options.output, options.arch, options.defines, options.include_dirs,
                    options.names, options.line_info, options.debug_info, options.relocatable,
                    flags, has_paths ? std::filesystem::current_path(ignored) : "");
}

Source Source::read(const std::filesystem::path& path) {
  return {.name = path.string(),
          .text = detail::with_cr_as_line_end(
              support::without_byte_order_mark(support::read_file(path, Image::max_bytes)))};
}

void CompileOptions::define(std::string_view assignment) {
  const bool has_value = support::contains(assignment, "=");
  const std::string name(support::take_until(assignment, '='));
  defines[name] = has_value ? assignment : "1";
}

Compilation compile(const Source& source, const CompileOptions& options) {
  if (const auto normalised = with_lf_line_ends(source)) return compile(*normalised, options);
  validate(source, options);
  const Cache cache = detail::or_default(options.cache);
  detail::Tool& tool = detail::nvrtc_tool();
  const CompilerInfo& compiler = tool.info(cache);
  CompileOptions settled = options;
  settled.arch = options.arch.value_or(
      options.output == ImageKind::ptx ? compiler.architectures.front() : Arch(80));
  detail::require_support(compiler, *settled.arch);

  Compilation compiled =
      tool.find_or_compile(cache, detail::compile_key(source, settled, tool.build(), tool.file()),
                           [&] { return compile_uncached(source, settled, compiler); });
  for (auto& header : compiled.report.headers) {
    if (header.is_relative()) header = std::filesystem::absolute(header);
  }
  if (options.extern_c_types)
    compiled.image = detail::with_pointer_types(compiled.image, source, settled);
  return compiled;
}

}  // namespace ptxrt

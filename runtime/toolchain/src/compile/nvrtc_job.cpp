// A compile with NVRTC: its job, the headers that it read, and its second tries.
#include <sys/resource.h>

#include "compile/headers.hpp"
#include "compile/includes.hpp"
#include "compile/line_ends.hpp"
#include "compile/nvrtc.hpp"
#include "compile/precompiled_headers.hpp"
#include "compile/toolkit.hpp"
#include "support/files.hpp"
#include "support/logging.hpp"
#include "support/memory_file.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

CompileJob nvrtc_job(const Source& source, const CompileOptions& options,
                     const CompilerInfo& nvrtc) {
  CompileJob job{source.name,
                 source.text,
                 source.headers,
                 {},
                 options.names,
                 options.output,
                 toolkit_include_dirs(nvrtc.path)};
  for (const auto& [name, value] : options.defines)
    job.flags.push_back(support::format("-D{}={}", name, value));
  if (!names_standard(options.flags)) job.flags.emplace_back("-std=c++20");
  for (auto& flag : common_flags(options)) job.flags.push_back(std::move(flag));
  for (const auto& folder : options.include_dirs) job.flags.push_back("-I" + folder.string());
  for (const auto& folder : job.toolkit_dirs) job.flags.push_back("-I" + folder.string());
  supply_headers(job, options.include_dirs);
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
std::pair<CompilerOutput, HeadersRead> run_and_trace(CompileJob job, Version version) {
  // The time trace names headers from CUDA 13 on. NVRTC leaks memory with each trace, so none is
  // asked for unless files may be read. If the trace file cannot be made, the compile goes without.
  std::optional<TraceFile> file;
  try {
    if (version >= Version{13, 0} && may_read_files(job)) file.emplace();
  } catch (const std::runtime_error& error) {
    support::log(LogLevel::debug, "NVRTC's headers are not traced: {}", error.what());
  }
  if (file) job.flags.push_back(file->flag());
  CompilerOutput result = run_nvrtc(job);
  const std::string trace = file ? file->read() : "";
  const bool whole = support::trim(trace).ends_with("]}");
  return {std::move(result), whole ? traced_headers(trace, job) : scanned_headers(job)};
}

/// As run_and_trace(), but drops the precompiled-header flags unless the headers cannot be stale.
std::pair<CompilerOutput, HeadersRead> run_with_safe_flags(CompileJob job, const Source& source,
                                                           Version version,
                                                           std::vector<Diagnostic>& notes) {
  if (!asks_for_pch(job.flags)) return run_and_trace(std::move(job), version);
  // The scanned headers replace a trace, which would not list those inside a precompiled header.
  auto headers = headers_safe_to_precompile(job, source);
  if (headers) {
    // The disk may have no room for the precompiled header, so a failure is retried without one.
    CompilerOutput result = run_nvrtc(job);
    if (result.failure.empty()) return {std::move(result), std::move(*headers)};
  }
  Diagnostic note = remove_pch_flags(job);
  if (!headers) notes.push_back(std::move(note));
  return run_and_trace(std::move(job), version);
}

}  // namespace

CompilerRun compile_with_nvrtc(const Source& source, const CompileOptions& options,
                               const CompilerInfo& nvrtc) {
  CompilerRun run{nvrtc_job(source, options, nvrtc)};
  do {
    run.notes.clear();
    std::tie(run.output, run.read) = run_with_safe_flags(run.job, source, nvrtc.version, run.notes);
  } while (!run.output.failure.empty() && work_around(run.job, run.output.log));

  for (const auto& header : run.read.files) {
    if (!is_in_toolkit(header, run.job)) refuse_cr_line_ends(header);
  }
  run.read.files.insert(run.job.mended_files.begin(), run.job.mended_files.end());
  return run;
}

}  // namespace ptxrt::detail

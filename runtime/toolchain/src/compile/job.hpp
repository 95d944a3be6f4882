// One run of a CUDA C++ compiler: what goes in, and what comes out.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

struct CompileJob {
  std::string name;
  std::string text;
  std::map<std::string, std::string> headers;
  std::vector<std::string> flags;
  std::vector<std::string> names;
  ImageKind output;
  std::vector<std::filesystem::path> toolkit_dirs{};  ///< Searched last.

  /// The files of which `headers` holds a mended copy, since NVRTC would misread them.
  std::set<std::filesystem::path> mended_files{};
};

struct CompilerOutput {
  std::string failure{};  ///< The compiler's name for what went wrong; empty if nothing did.
  std::string log{};
  std::string code{};  ///< The PTX, cubin or LTO-IR that the job asked for.
  std::string ptx{};   ///< For a cubin, the PTX that it was assembled from.
  std::map<std::string, std::string> lowered_names{};
};

/// The headers that a compile read, with paths as the compiler spelt them.
struct HeadersRead {
  std::set<std::filesystem::path> files{};
  std::set<std::string> in_memory{};
  bool complete = true;

  /// Whether the compiler also searched folders that the job does not name: the host compiler's.
  bool has_system_headers = false;
};

struct CompilerRun {
  CompileJob job;
  CompilerOutput output{};
  HeadersRead read{};
  std::vector<Diagnostic> notes{};
};

/// The options that NVRTC and nvcc spell alike: the target, the kind of code, and then
/// CompileOptions::flags.
std::vector<std::string> common_flags(const CompileOptions& options);

/// Whether one of the flags chooses the version of C++.
bool names_standard(const std::vector<std::string>& flags);

/// Each runs its compiler, without the cache. `options.arch` must be set.
CompilerRun compile_with_nvrtc(const Source& source, const CompileOptions& options,
                               const CompilerInfo& nvrtc);
CompilerRun compile_with_nvcc(const Source& source, const CompileOptions& options,
                              const CompilerInfo& nvcc);

}  // namespace ptxrt::detail

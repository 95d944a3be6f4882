// Run-time compilation of CUDA C++ with NVRTC or nvcc, to PTX, a cubin or LTO-IR. Needs no device.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ptxrt/cache.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/image.hpp"

namespace ptxrt {

/// A translation unit of CUDA C++.
struct Source {
  /// The file name in diagnostics. Quoted includes are searched for in the folder of this path.
  std::string name = "source.cu";
  std::string text{};

  /// In-memory headers: the text of each, under the exact name that an #include line gives.
  std::map<std::string, std::string> headers{};

  static Source read(const std::filesystem::path& path);
};

/// The compiler of a source.
enum class Compiler {
  nvrtc,  ///< Runs in this process, and takes device code only.
  nvcc,   ///< A program that needs g++ and is slower, but also takes host code and host headers.
  automatic,  ///< NVRTC, and nvcc if that fails. A note in the report then says so.
};

/// "nvrtc", "nvcc" or "auto".
std::string_view to_string(Compiler compiler);

/// The reverse of to_string(). Throws an Error of kind usage for other text.
Compiler compiler_named(std::string_view name);

struct CompileOptions {
  ImageKind output = ImageKind::ptx;  ///< ptx, cubin or lto_ir.

  /// The target architecture. For PTX the default is the oldest that NVRTC supports, which runs on
  /// every later GPU; for other outputs it is sm_80.
  std::optional<Arch> arch{};

  std::map<std::string, std::string> defines{};
  std::vector<std::filesystem::path> include_dirs{};  ///< Searched before the toolkit's headers.

  /// NVRTC's name expressions: the templates to instantiate, such as "scale<float, 4>".
  /// Module::function() accepts the same text.
  std::vector<std::string> names{};

  bool line_info = false;    ///< As nvcc's -lineinfo.
  bool debug_info = false;   ///< As nvcc's -G.
  bool relocatable = false;  ///< Relocatable device code (-rdc=true), for link().

  /// Further options for either compiler, such as "--use_fast_math". Unless a flag sets the
  /// language, it is C++20; nvcc tries its own default first. A flag that names an architecture
  /// overrides `arch`.
  std::vector<std::string> flags{};

  std::optional<Cache> cache{};  ///< Overrides the context's cache and default_cache().

  /// Finds the pointer types of `extern "C"` kernels, which are not in their symbols, so that a
  /// launch refuses a buffer of another element type. Costs a second compile of the source.
  bool extern_c_types = false;

  Compiler compiler = Compiler::nvrtc;

  /// Options for nvcc alone, such as "--extended-lambda" or "-ccbin=g++-12".
  std::vector<std::string> nvcc_flags{};

  /// Adds "NAME=VALUE" to `defines`. A bare "NAME" is defined as 1.
  void define(std::string_view assignment);
};

/// Whether a cache served a result.
enum class CacheUse { miss, hit };

/// The enumerator's name.
std::string_view to_string(CacheUse use);

/// What compile(), assemble() or link() did.
struct CompileReport {
  std::string name{};      ///< The name of the source, the PTX or the linked cubin.
  std::string compiler{};  ///< Such as "NVRTC 13.0".
  Arch arch{};
  double compile_ms = 0;

  /// Whether the output is relocatable device code, which ignores setmaxnreg and can be slower than
  /// what the driver's JIT makes of the same PTX.
  bool relocatable = false;

  /// After a cache hit, the other fields are those of the original compile, `compile_ms` included.
  CacheUse cache = CacheUse::miss;

  std::string log{};  ///< The compiler's log, unedited.
  std::vector<Diagnostic> diagnostics{};
  std::vector<KernelResources> kernels{};        ///< Resource usage; only a cubin has it.
  std::vector<std::filesystem::path> headers{};  ///< The files that were included.
};

std::ostream& operator<<(std::ostream& out, const CompileReport& report);

struct Compilation {
  Image image;
  CompileReport report;
};

/// Code that does not compile, assemble or link.
class CompileError : public Error {
 public:
  CompileError(std::string summary, CompileReport report)
      : Error(ErrorKind::compile, std::move(summary), report.diagnostics),
        report_(std::move(report)) {}

  [[nodiscard]] const CompileReport& report() const noexcept { return report_; }

 private:
  CompileReport report_;
};

/// Compiles `source`. Throws a CompileError, or an Error of kind no_compiler. Any number
/// of threads may compile at once.
Compilation compile(const Source& source, const CompileOptions& options = {});

/// The target that enables all of a GPU's instructions, such as sm_90a for an H100. For a GPU that
/// is newer than NVRTC, the newest target that NVRTC supports.
Arch target_for(Arch gpu);

/// A compiler of the CUDA toolkit: NVRTC, nvcc, nvJitLink or ptxas.
struct CompilerInfo {
  std::string name{};
  Version version{};
  std::filesystem::path path{};
  std::vector<Arch> architectures{};  ///< The supported targets, oldest first.
};

/// The compiler's name and version, such as "NVRTC 13.0".
std::string to_string(const CompilerInfo& compiler);

/// The NVRTC that compile() uses. Throws an Error of kind no_compiler that says where it looked.
const CompilerInfo& nvrtc_info();

/// The nvcc that compile() uses. Throws an Error of kind no_compiler that says how to get one.
const CompilerInfo& nvcc_info();

}  // namespace ptxrt

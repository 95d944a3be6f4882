// CUDA C++ to PTX or machine code, by NVRTC. Needs no device.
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

struct Source {
  /// For diagnostics. It is also taken as a path: quoted includes are looked for beside it.
  std::string name = "source.cu";
  std::string text{};
  std::map<std::string, std::string> headers{};  ///< In memory, named exactly as they are included.

  static Source read(const std::filesystem::path& path);
};

struct CompileOptions {
  ImageKind output = ImageKind::ptx;  ///< ptx, cubin or lto_ir.

  /// By default the oldest that the compiler supports for PTX, which then runs on every later GPU,
  /// and sm_80 otherwise.
  std::optional<Arch> arch{};

  std::map<std::string, std::string> defines{};
  std::vector<std::filesystem::path> include_dirs{};  ///< Searched before the toolkit's own.

  /// Templates to instantiate, such as "scale<float, 4>"; the module then knows them by these
  /// names.
  std::vector<std::string> names{};

  bool line_info = false;
  bool debug_info = false;
  bool relocatable = false;  ///< For linking.

  /// Further NVRTC options, such as "--use_fast_math". The language is C++20 unless one says so.
  std::vector<std::string> flags{};

  std::optional<Cache> cache{};  ///< Instead of the context's, or of default_cache().

  /// Finds what the pointers of `extern "C"` kernels point to, which their symbols do not tell, so
  /// that a launch refuses a buffer of another type. It costs a second pass over the source.
  bool extern_c_types = false;

  /// Adds to `defines` from "NAME=VALUE", or from "NAME" as 1.
  void define(std::string_view assignment);
};

/// Whether a cache served a result.
enum class CacheUse { miss, hit };

/// The enumerator's name.
std::string_view to_string(CacheUse use);

struct CompileReport {
  std::string name{};      ///< Of what was compiled.
  std::string compiler{};  ///< "NVRTC 13.0"
  Arch arch{};
  double compile_ms = 0;

  /// Such code ignores setmaxnreg, and can be slower than a plain load's.
  bool relocatable = false;

  /// After a hit, all else is as the first compile reported it, its time too.
  CacheUse cache = CacheUse::miss;

  std::string log{};
  std::vector<Diagnostic> diagnostics{};
  std::vector<KernelResources> kernels{};        ///< Only machine code has these.
  std::vector<std::filesystem::path> headers{};  ///< The files that were included.
};

std::ostream& operator<<(std::ostream& out, const CompileReport& report);

struct Compilation {
  Image image;
  CompileReport report;
};

class CompileError : public Error {
 public:
  CompileError(std::string summary, CompileReport report)
      : Error(ErrorKind::compile, std::move(summary), report.diagnostics),
        report_(std::move(report)) {}

  [[nodiscard]] const CompileReport& report() const noexcept { return report_; }

 private:
  CompileReport report_;
};

/// Throws a CompileError, or an Error of kind no_compiler. Any number of threads may compile at
/// once.
Compilation compile(const Source& source, const CompileOptions& options = {});

/// The target that lets a source use all that the device has, such as sm_90a; or, for a GPU that is
/// newer than NVRTC, the newest that NVRTC knows.
Arch target_for(Arch gpu);

struct CompilerInfo {
  std::string name{};
  Version version{};
  std::filesystem::path path{};
  std::vector<Arch> architectures{};  ///< Oldest first.
};

/// "NVRTC 13.0".
std::string to_string(const CompilerInfo& compiler);

/// The NVRTC that compile() uses. Throws an Error of kind no_compiler that says where it looked.
const CompilerInfo& nvrtc_info();

}  // namespace ptxrt

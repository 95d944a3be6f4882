#pragma once

#include <variant>

#include "command.hpp"
#include "ptxrt/device.hpp"
#include "ptxrt/load.hpp"

namespace ptxrt::cli {

/// What a file of device code holds: CUDA C++ if it is named .cu or .cuh, else an image.
using Code = std::variant<Source, Image>;

Code read_code(const std::string& path);

/// The help for an argument that read_code() reads.
constexpr const char* any_code_help =
    "CUDA C++ (.cu), PTX, a cubin, a fatbin, or an object, a library or a program with device code";

/// Declares --driver, whose text parse_driver() reads.
void declare_driver(Options& options, std::string& text);

struct DriverVersion {
  std::optional<Version> cuda{};

  /// True for a branch that is newer than ptxrt knows, which has at least that CUDA version.
  bool is_lower_bound = false;
};

/// Parses a CUDA version such as 12.2, or a driver version such as 535.54.03 or r535.
DriverVersion parse_driver(const std::string& text);

/// Declares --kernel.
void declare_kernel_pattern(Options& options, std::string& pattern);

/// Declares --jit.
void declare_jit(Options& options, std::vector<std::string>& assignments);
LoadOptions parse_jit(const std::vector<std::string>& assignments);

/// The options of every command that takes a file of device code.
class CodeOptions {
 public:
  void declare(Options& options);
  void declare_arch(Options& options);

  /// Adds a name expression, as --name does.
  void add_name(const std::string& expression) { names_.push_back(expression); }

  /// Makes the compile find the pointer types of `extern "C"` kernels, so that a launch checks
  /// them.
  void find_extern_c_types() { extern_c_types_ = true; }

  /// The value of --arch, if it was given.
  [[nodiscard]] std::optional<Arch> arch() const;

  /// The target for `code`: --arch if given. Otherwise the GPU's architecture or sm_80 for a
  /// source, and nullopt for an image, which has its own.
  [[nodiscard]] std::optional<Arch> arch_for(const Code& code) const;

  [[nodiscard]] CompileOptions compile_options() const;
  [[nodiscard]] LoadOptions jit_options() const { return parse_jit(jit_); }

  /// Whether --jit sets an option that NVRTC cannot apply: any but line_info and debug_info.
  [[nodiscard]] bool needs_assembler_options() const;

  /// The JIT options, with force_compile set by --no-cache.
  [[nodiscard]] LoadOptions load_options() const;

  /// The image to load: `code` itself, or a source's PTX for this device. Throws if one of
  /// `output_files` would replace a header of the source.
  [[nodiscard]] Image image_for(const Code& code, const Device& device,
                                const std::vector<std::string>& output_files, Output& output) const;

  bool operator==(const CodeOptions&) const = default;

 private:
  std::string arch_;
  std::vector<std::string> include_dirs_;
  std::vector<std::string> defines_;
  std::vector<std::string> names_;
  std::vector<std::string> flags_;
  std::vector<std::string> nvcc_flags_;
  std::string compiler_ = "auto";
  std::vector<std::string> jit_;
  bool no_cache_ = false;
  bool extern_c_types_ = false;
};

/// Prints the diagnostics as a compiler would, and appends them to the JSON key `diagnostics`.
void show(const std::vector<Diagnostic>& diagnostics, Output& output);

}  // namespace ptxrt::cli

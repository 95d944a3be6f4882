#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/diagnostic.hpp"

namespace ptxrt {

/// A kernel's resource usage, as `ptxas -v` prints it. A figure that no tool reported is nullopt,
/// never zero.
struct KernelResources {
  std::string name{};                             ///< The kernel's symbol.
  std::optional<std::size_t> registers{};         ///< Registers per thread.
  std::optional<std::size_t> spill_bytes{};       ///< Bytes of spill stores, the callees' included.
  std::optional<std::size_t> spill_load_bytes{};  ///< Bytes of spill loads.
  std::optional<std::size_t> stack_bytes{};       ///< Stack frame per thread.
  std::optional<std::size_t> shared_bytes{};      ///< Static shared memory per block.
  std::optional<std::size_t> constant_bytes{};
  std::optional<std::size_t> barriers{};  ///< Named barriers per block.

  /// True if the figures are those of relocatable code, and so may differ widely from those of the
  /// driver's JIT.
  bool estimate = false;

  bool operator==(const KernelResources&) const = default;
};

/// The usage as text, such as "10 registers, no spills, 1024 B shared"; empty if no figure is
/// known.
std::string describe_usage(const KernelResources& resources);

/// The kernel's demangled name, followed by describe_usage().
std::string to_string(const KernelResources& resources);

struct CompilerLog {
  std::vector<Diagnostic> diagnostics{};
  std::vector<KernelResources> kernels{};  ///< Sorted by name.
};

/// Parses a log of NVRTC, nvcc, nvJitLink, ptxas or the driver's JIT. Repeated messages are merged,
/// and unrecognised lines become notes. `ptx_file` replaces the log's "application ptx input".
CompilerLog parse_compiler_log(std::string_view log, const std::string& ptx_file);

}  // namespace ptxrt

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/diagnostic.hpp"

namespace ptxrt {

/// What a kernel's machine code needs. A figure that nothing reported is absent, never zero.
struct KernelResources {
  std::string name{};                             ///< The symbol.
  std::optional<std::size_t> registers{};         ///< Per thread.
  std::optional<std::size_t> spill_bytes{};       ///< Stored to local memory for want of registers.
  std::optional<std::size_t> spill_load_bytes{};  ///< Loaded back.
  std::optional<std::size_t> stack_bytes{};       ///< Per thread.
  std::optional<std::size_t> shared_bytes{};      ///< Static, per block.
  std::optional<std::size_t> constant_bytes{};
  std::optional<std::size_t> barriers{};
  bool estimate = false;  ///< From relocatable code, which can differ widely from a plain load's.

  bool operator==(const KernelResources&) const = default;
};

/// "10 registers, no spills, 1024 B shared"; empty if nothing is known.
std::string describe_usage(const KernelResources& resources);

/// The same after the kernel's name.
std::string to_string(const KernelResources& resources);

struct CompilerLog {
  std::vector<Diagnostic> diagnostics{};
  std::vector<KernelResources> kernels{};  ///< Sorted by name.
};

/// Reads a log from NVRTC, nvJitLink, ptxas or the driver. Repeats are folded, and lines that are
/// not understood become notes. `ptx_file` is the name for what those call "application ptx input".
CompilerLog parse_compiler_log(std::string_view log, const std::string& ptx_file);

}  // namespace ptxrt

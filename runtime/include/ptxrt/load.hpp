// The JIT options and the report of Context::load().
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/compile.hpp"
#include "ptxrt/driver_error.hpp"

namespace ptxrt {

/// The caches that a kernel's global loads use (ptxas -dlcm).
enum class LoadCache { l1_and_l2, l2_only, none };

/// Options of the driver's JIT compiler (CUjit_option). They apply to PTX, and not to a cubin.
struct LoadOptions {
  /// Limits registers so that a block of this many threads can launch. Larger blocks may fit too.
  std::optional<unsigned> threads_per_block{};

  /// An upper bound on the block size, as in `__launch_bounds__`; a larger launch then fails. Needs
  /// a CUDA 12.4 driver.
  std::optional<unsigned> max_threads_per_block{};

  /// Limits registers so that this many blocks fit on an SM. Needs max_threads_per_block.
  std::optional<unsigned> min_blocks_per_sm{};

  std::optional<unsigned> max_registers{};       ///< Registers per thread, 16 to 255.
  std::optional<unsigned> optimization_level{};  ///< 0 to 4; the default is 4.
  std::optional<Arch> target{};                  ///< Its cubin must run on the device.
  std::optional<LoadCache> load_cache{};
  bool line_info = false;   ///< Keeps line numbers, for profilers.
  bool debug_info = false;  ///< Compiles for a debugger.

  /// JIT-compiles the PTX even if the driver's own cache has the result.
  bool force_compile = false;

  /// Sets one option from text such as "max_registers=64", "target=sm_90" or "line_info".
  void set(std::string_view assignment);

  bool operator==(const LoadOptions&) const = default;
};

/// What the driver did to load an image.
struct LoadReport {
  std::string name{};  ///< The image's name.
  ImageKind kind = ImageKind::ptx;
  Arch arch{};  ///< The device's architecture.
  bool emulated = false;

  double jit_ms = 0;   ///< The JIT time that the driver reports; 0 for a cubin.
  double wall_ms = 0;  ///< The wall time of the whole load.

  /// A hit means that nothing was compiled. `jit_ms` and the logs are then those of the original
  /// compile, if ptxrt's cache has them.
  CacheUse cache = CacheUse::miss;

  std::string info_log{};   ///< The JIT's info log, complete and unedited.
  std::string error_log{};  ///< The JIT's error log, complete and unedited.
  std::vector<Diagnostic> diagnostics{};
  std::vector<KernelResources> kernels{};

  /// False if some kernel's parameters are unknown, so that its launches check no argument.
  bool arguments_checked = true;

  /// True if the driver could not JIT-compile the PTX, and the toolkit assembled it instead.
  bool fallback = false;

  /// The report of NVRTC or the assembler, if one of them ran as part of this load.
  std::optional<CompileReport> compilation{};
};

/// Prints the times, the JIT's logs, ptxrt's diagnostics and each kernel's resource usage.
std::ostream& operator<<(std::ostream& out, const LoadReport& report);

/// An image that the device will not load.
class LoadError : public DriverError {
 public:
  LoadError(std::string summary, int code, LoadReport report)
      : DriverError(ErrorKind::load, std::move(summary), code, report.diagnostics),
        report_(std::move(report)) {}

  [[nodiscard]] const LoadReport& report() const noexcept { return report_; }

 private:
  LoadReport report_;
};

}  // namespace ptxrt

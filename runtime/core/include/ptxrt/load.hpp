// The JIT options and the report of Context::load().
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/compile.hpp"
#include "ptxrt/driver_error.hpp"
#include "ptxrt/toolchain/load_options.hpp"

namespace ptxrt {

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

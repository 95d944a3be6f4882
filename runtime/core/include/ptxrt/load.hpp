// What goes into a load, and what comes out beside the module.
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

struct LoadReport {
  std::string name{};  ///< The image's.
  ImageKind kind = ImageKind::ptx;
  Arch arch{};  ///< The device's.
  bool emulated = false;

  double jit_ms = 0;   ///< The driver's own figure; 0 for machine code.
  double wall_ms = 0;  ///< The whole load.

  /// A hit compiles nothing. The JIT time and the logs are then the first compile's, if ptxrt's
  /// cache has them.
  CacheUse cache = CacheUse::miss;

  std::string info_log{};  ///< Both logs are as the driver wrote them, and complete.
  std::string error_log{};
  std::vector<Diagnostic> diagnostics{};
  std::vector<KernelResources> kernels{};

  /// False if nothing told some kernel's parameters, so that its arguments go unchecked.
  bool arguments_checked = true;

  /// True if the driver could not compile the PTX, and the toolkit assembled it instead.
  bool fallback = false;

  /// Where a toolkit compiler made the image as part of this load.
  std::optional<CompileReport> compilation{};
};

/// A headline with the times, then the logs, ptxrt's own remarks and each kernel's resources.
std::ostream& operator<<(std::ostream& out, const LoadReport& report);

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

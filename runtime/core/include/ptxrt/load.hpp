// What goes into a load, and what comes out beside the module.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/compile.hpp"
#include "ptxrt/driver_error.hpp"

namespace ptxrt {

/// Where a kernel's loads from global memory are cached (ptxas -dlcm).
enum class LoadCache { l1_and_l2, l2_only, none };

/// Options of the driver's JIT compiler. They apply to PTX; machine code is past them.
struct LoadOptions {
  /// Keeps registers low enough for blocks of this size. Larger blocks may fit as well.
  std::optional<unsigned> threads_per_block{};

  /// Promises that no block is larger; a larger launch then fails. Needs a CUDA 12.4 driver.
  std::optional<unsigned> max_threads_per_block{};

  /// With max_threads_per_block: keeps registers low enough for this many blocks on an SM.
  std::optional<unsigned> min_blocks_per_sm{};

  std::optional<unsigned> max_registers{};       ///< Per thread.
  std::optional<unsigned> optimization_level{};  ///< 0 to 4; the default is 4.
  std::optional<Arch> target{};                  ///< The device must be able to run it.
  std::optional<LoadCache> load_cache{};
  bool line_info = false;
  bool debug_info = false;

  /// Compiles PTX even if the driver has the result in its cache.
  bool force_compile = false;

  /// Sets one option from text such as "max_registers=64", "target=sm_90" or "line_info".
  void set(std::string_view assignment);

  bool operator==(const LoadOptions&) const = default;
};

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

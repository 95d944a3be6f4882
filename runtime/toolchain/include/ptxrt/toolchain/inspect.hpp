// Inspection of device code, and a check of whether it loads on a given GPU and driver. Needs no
// GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptxrt/toolchain/link.hpp"
#include "ptxrt/toolchain/occupancy.hpp"

namespace ptxrt {

struct InspectOptions {
  /// The architecture for which to report resources and occupancy. By default the image's own
  /// target, or sm_80 for a source.
  std::optional<Arch> arch{};
  LoadOptions jit{};
  std::size_t dynamic_shared_bytes = 0;  ///< Per block; it counts towards occupancy.
  bool signatures_only = false;          ///< Skips assembling, so PTX needs no compiler.
  std::optional<Cache> cache{};          ///< Overrides default_cache().
};

struct KernelInspection {
  Signature signature{};
  KernelResources resources{};
  std::vector<Occupancy> occupancy{};  ///< For each block size in whole warps that can launch.
};

struct Inspection {
  Image image;                             ///< The inspected image; for a source, its PTX.
  std::optional<Arch> arch{};              ///< The architecture that the figures are for.
  std::optional<Version> driver_needed{};  ///< The oldest CUDA driver that loads the image.
  std::string figures_from{};  ///< The source of the figures, such as "ptxas 13.0"; empty if none.
  std::vector<KernelInspection> kernels{};
  std::vector<Diagnostic> diagnostics{};
  std::vector<std::filesystem::path> headers{};  ///< The files that a source included.
};

/// Lists an image's kernels with their resources and occupancy; PTX is assembled for the figures.
/// If it does not assemble, the result has the signatures and the diagnostics. Throws an Error of
/// kind no_compiler only if the toolkit has no assembler at all.
Inspection inspect(const Image& image, const InspectOptions& options = {});

/// Compiles a source to PTX, and inspects that. Throws a CompileError if NVRTC fails.
Inspection inspect(const Source& source, const CompileOptions& compile_options = {},
                   const InspectOptions& options = {});

/// A self-contained HTML page with the signatures, the occupancy curves and the annotated code.
std::string to_html(const Inspection& inspection, const std::optional<Source>& source = {});

struct CheckOptions {
  std::optional<Arch> arch{};       ///< The GPU's architecture; by default as in InspectOptions.
  std::optional<Version> driver{};  ///< The driver's CUDA version; by default any new enough.

  /// Fails a kernel that uses more registers per thread.
  std::optional<std::size_t> max_registers{};
  bool no_spills = false;  ///< Fails a kernel that spills registers.
  LoadOptions jit{};
  std::optional<Cache> cache{};  ///< Overrides default_cache().
};

struct CheckResult {
  bool ok = false;
  Inspection inspection;  ///< Its diagnostics give each reason for a failure, with a hint.
};

/// Checks that the image loads on the given GPU and driver, within the register and spill budgets.
/// If no rule fails but the image cannot be assembled here, throws an Error of kind no_compiler
/// instead of guessing. An estimated figure over a budget is only a warning.
CheckResult check(const Image& image, const CheckOptions& options = {});

/// Compiles a source to PTX, and checks that. Throws a CompileError if the source does not compile,
/// and an InputError if it is empty or all comments.
CheckResult check(const Source& source, const CompileOptions& compile_options = {},
                  const CheckOptions& options = {});

}  // namespace ptxrt

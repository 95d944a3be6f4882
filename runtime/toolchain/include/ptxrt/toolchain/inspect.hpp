// Inspection of device code, and a check of whether it loads on a given GPU and driver. Needs no
// GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptxrt/toolchain/link.hpp"
#include "ptxrt/toolchain/occupancy.hpp"

namespace ptxrt {

/// The kernels whose spills inspect() looks for in the machine code. That runs nvdisasm, which
/// takes about a second for each image.
enum class SpillTrace {
  none,
  with_line_info,  ///< Those of a source or PTX, and of a cubin that was built with -lineinfo.
  all,             ///< Also those of other cubins, whose spills can be counted but have no line.
};

struct InspectOptions {
  /// The architecture for which to report resources and occupancy. By default the image's own
  /// target, that of a container's first image, or sm_80 for a source.
  std::optional<Arch> arch{};
  LoadOptions jit{};
  std::size_t dynamic_shared_bytes = 0;  ///< Per block; it counts towards occupancy.
  bool signatures_only = false;          ///< Skips assembling, so PTX needs no compiler.
  std::optional<Cache> cache{};          ///< Overrides default_cache().

  /// The driver's CUDA version, which takes part in the choice of an image; by default any.
  std::optional<Version> driver{};

  /// Leaves out the kernels that do not match this pattern; see name_matches(). If none matches,
  /// inspect() throws a NameError.
  std::string kernels{};

  SpillTrace spills = SpillTrace::with_line_info;
  bool listings = false;     ///< Fills in KernelInspection::ptx and KernelInspection::sass.
  bool every_image = false;  ///< Lists the kernels of the images that are not selected, too.
};

/// The spill instructions of one line of source.
struct Spill {
  Origin origin{};  ///< A line of CUDA C++; without line information, of PTX, or else line 0.
  std::size_t stores = 0;
  std::size_t loads = 0;

  bool operator==(const Spill&) const = default;
};

/// A line of PTX, or an instruction or a label of machine code (SASS).
struct ListingLine {
  std::size_t position = 0;  ///< The line number in PTX; the offset in bytes in machine code.
  std::string text{};
  Origin origin{};  ///< As in Spill. Code inlined from another file has the line of the call.
  bool is_spill = false;
};

struct KernelInspection {
  Signature signature{};
  KernelResources resources{};
  std::vector<Occupancy> occupancy{};  ///< For each block size in whole warps that can launch.
  std::optional<Origin> origin{};  ///< The kernel's source line, if its PTX has line information.
  std::vector<Spill> spills{};     ///< Sorted by file and line.
  std::vector<ListingLine> ptx{};
  std::vector<ListingLine> sass{};
};

/// One of the images in the inspected file.
struct ImageInspection {
  ImageEntry entry{};
  bool selected = false;  ///< Whether a driver would load this image; for PTX, that costs a JIT.

  /// The kernels, with the figures that a cubin records. See InspectOptions::every_image.
  std::vector<KernelResources> kernels{};
};

struct Inspection {
  Image image;                             ///< The inspected image; for a source, its PTX.
  std::optional<Arch> arch{};              ///< The architecture that the figures are for.
  std::optional<Version> driver_needed{};  ///< The oldest CUDA driver that loads the image.
  std::string figures_from{};  ///< The source of the figures, such as "ptxas 13.0"; empty if none.
  std::vector<KernelInspection> kernels{};  ///< For a container, those of the selected images.
  std::vector<Diagnostic> diagnostics{};
  std::vector<std::filesystem::path> headers{};  ///< The files that a source included.
  std::vector<ImageInspection> images{};
  std::vector<GlobalVariable> variables{};  ///< For a container, those of the selected images.
  std::vector<std::string> undefined{};     ///< The symbols that those images use but lack.
};

/// Lists a file's images, and marks those that a driver would load. Decompresses none of them.
std::vector<ImageInspection> list_images(const Image& image, const InspectOptions& options = {});

/// Lists an image's kernels with their resources and occupancy; PTX is assembled for the figures.
/// If it does not assemble, the result has the signatures and the diagnostics. Throws an Error of
/// kind no_compiler only if the toolkit has no assembler at all.
Inspection inspect(const Image& image, const InspectOptions& options = {});

/// Compiles a source to PTX, and inspects that. Throws a CompileError if it does not compile.
Inspection inspect(const Source& source, const CompileOptions& compile_options = {},
                   const InspectOptions& options = {});

/// A self-contained HTML page: a sortable table of the kernels, their occupancy curves, and the
/// annotated code. With InspectOptions::listings, it has source, PTX and SASS side by side.
std::string to_html(const Inspection& inspection, const std::optional<Source>& source = {});

/// A kernel's SASS as text, under the source lines that it came from. Needs
/// InspectOptions::listings.
std::string to_sass_text(const KernelInspection& kernel, const std::optional<Source>& source = {});

/// The nvdisasm that inspect() uses. Throws an Error of kind no_compiler that says how to get it.
const CompilerInfo& nvdisasm_info();

struct CheckOptions {
  std::optional<Arch> arch{};       ///< The GPU's architecture; by default as in InspectOptions.
  std::optional<Version> driver{};  ///< The driver's CUDA version; by default any new enough.

  /// Fails a kernel that uses more registers per thread.
  std::optional<std::size_t> max_registers{};
  bool no_spills = false;  ///< Fails a kernel that spills registers.
  LoadOptions jit{};
  std::optional<Cache> cache{};  ///< Overrides default_cache().

  std::optional<std::size_t> max_stack_bytes{};   ///< Per thread.
  std::optional<std::size_t> max_shared_bytes{};  ///< Static and dynamic, per block.

  /// Fails a kernel whose occupancy, from 0 to 1, is lower at `threads_per_block`.
  std::optional<double> min_occupancy{};
  std::optional<std::size_t> threads_per_block{};
  std::size_t dynamic_shared_bytes = 0;

  /// Judges only the kernels that match this pattern, and the fatbins that have them.
  std::string kernels{};
};

struct CheckResult {
  bool ok = false;
  Inspection inspection;  ///< Its diagnostics give each reason for a failure, with a hint.
};

/// Checks that the image loads on the given GPU and driver, within the budgets. Each fatbin of a
/// host file must load. If nothing fails but something cannot be judged, throws an Error of kind
/// no_compiler or unsupported instead of guessing. An estimated figure over a budget is only a
/// warning.
CheckResult check(const Image& image, const CheckOptions& options = {});

/// Compiles a source to PTX for CompileOptions::arch, else for exactly CheckOptions::arch, and
/// checks that. Throws a CompileError if the source does not compile, and an InputError if it is
/// empty or all comments.
CheckResult check(const Source& source, const CompileOptions& compile_options = {},
                  const CheckOptions& options = {});

}  // namespace ptxrt

// What device code holds and needs, and whether it will load somewhere. None of it needs a GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptxrt/toolchain/link.hpp"
#include "ptxrt/toolchain/occupancy.hpp"

namespace ptxrt {

struct InspectOptions {
  /// The GPU to give figures for. By default the image's own target, or sm_80 for a source.
  std::optional<Arch> arch{};
  LoadOptions jit{};
  std::size_t dynamic_shared_bytes = 0;  ///< For occupancy.
  bool signatures_only = false;          ///< Assembles nothing, and so needs no compiler for PTX.
  std::optional<Cache> cache{};          ///< Instead of default_cache().
};

struct KernelInspection {
  Signature signature{};
  KernelResources resources{};
  std::vector<Occupancy> occupancy{};  ///< For each whole number of warps that the kernel allows.
};

struct Inspection {
  Image image;  ///< For a source, its PTX.
  std::optional<Arch> arch{};
  std::optional<Version> driver_needed{};  ///< The oldest CUDA version whose driver loads it.
  std::string figures_from{};              ///< "ptxas 13.0"; empty if there are none.
  std::vector<KernelInspection> kernels{};
  std::vector<Diagnostic> diagnostics{};
  std::vector<std::filesystem::path> headers{};  ///< The files that a source included.
};

/// An image that will not assemble still has its signatures listed, and diagnostics that say why.
/// Throws an Error of kind no_compiler only if there is no assembler at all.
Inspection inspect(const Image& image, const InspectOptions& options = {});

/// Throws a CompileError if the source does not get as far as PTX.
Inspection inspect(const Source& source, const CompileOptions& compile_options = {},
                   const InspectOptions& options = {});

/// One self-contained page with the signatures, the occupancy curves and the annotated code.
std::string to_html(const Inspection& inspection, const std::optional<Source>& source = {});

struct CheckOptions {
  std::optional<Arch> arch{};       ///< The GPU; by default as for inspect().
  std::optional<Version> driver{};  ///< As a CUDA version; by default any that is new enough.
  std::optional<std::size_t> max_registers{};
  bool no_spills = false;
  LoadOptions jit{};
  std::optional<Cache> cache{};  ///< Instead of default_cache().
};

struct CheckResult {
  bool ok = false;
  Inspection inspection;  ///< Its diagnostics hold each reason for a no, with what to do.
};

/// Will this load there, within this budget? It never says yes to what it could not assemble: that
/// throws an Error of kind no_compiler. Estimated figures over the budget give warnings, not a no.
CheckResult check(const Image& image, const CheckOptions& options = {});

/// The same for a source's PTX. A source that does not compile is a no too, thrown as a
/// CompileError; one that is empty, or all comments, is an InputError.
CheckResult check(const Source& source, const CompileOptions& compile_options = {},
                  const CheckOptions& options = {});

}  // namespace ptxrt

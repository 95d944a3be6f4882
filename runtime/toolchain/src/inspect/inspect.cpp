#include <algorithm>

#include "compile/load_options.hpp"
#include "compile/register_cap.hpp"
#include "compile/target.hpp"
#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "inspect/inspector.hpp"
#include "support/access.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using detail::Access;
using detail::add_resource_usage;
using detail::Analysis;

constexpr std::size_t warp_size = 32;

std::optional<Version> driver_needed(const Image& image) {
  if (const auto isa = image.isa_version()) return ptx::cuda_for_isa(*isa);
  const auto toolkit = Access::state(image)->toolkit;
  if (!toolkit) return std::nullopt;
  const auto first_isa = ptx::oldest_isa(image.target().value_or(Arch{}));
  return std::max(Version{toolkit->major, 0}, ptx::cuda_for_isa(first_isa.value_or(Version{})));
}

std::vector<std::size_t> block_sizes(const Signature& kernel) {
  if (const auto& block = kernel.required_block)
    return {std::size_t{(*block)[0]} * (*block)[1] * (*block)[2]};
  const std::size_t most =
      std::min(kernel.max_threads.value_or(1024), DeviceLimits{}.threads_per_block);
  std::vector<std::size_t> sizes;
  for (std::size_t size = warp_size; size < most; size += warp_size) sizes.push_back(size);
  sizes.push_back(most);
  return sizes;
}

void append(std::vector<Diagnostic>& to, const std::vector<Diagnostic>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void assemble_into(Analysis& analysis, const InspectOptions& options) {
  Inspection& inspection = analysis.inspection;
  assembler_info();  // Throws if the toolkit has no assembler at all.
  try {
    const CompileReport report =
        assemble(inspection.image, {options.arch, options.jit, options.cache}).report;
    inspection.arch = report.arch;
    append(inspection.diagnostics, report.diagnostics);
    add_resource_usage(inspection, report.kernels, report.compiler, options.dynamic_shared_bytes);
  } catch (const CompileError& error) {
    inspection.arch = error.report().arch;
    append(inspection.diagnostics, error.diagnostics());
    if (!has_errors(error.diagnostics()))
      inspection.diagnostics.push_back({.message = error.summary()});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler) throw;
    analysis.not_assembled = error;
  }
}

/// Why the GPU or the driver would refuse the JIT options; nothing if both accept them.
std::optional<Diagnostic> option_error(const InspectOptions& options,
                                       std::optional<Version> driver) {
  const Arch gpu = options.arch.value_or(options.jit.target.value_or(Arch{}));
  try {
    detail::validate(options.jit, {gpu, driver});
    return std::nullopt;
  } catch (const Error& error) {
    return Diagnostic{.message = error.summary()};
  }
}

/// The inspection, with a warning if the image could not be assembled.
Inspection conclude(Analysis analysis) {
  if (const auto& reason = analysis.not_assembled) {
    analysis.inspection.diagnostics.push_back(
        {.severity = Severity::warning,
         .file = analysis.inspection.image.name(),
         .message = "there are no figures: " + support::replaced(reason->summary(), "\n  ", "; ")});
  }
  return std::move(analysis.inspection);
}

}  // namespace

Inspection detail::list_kernels(const Image& image, const std::vector<Signature>& kernels) {
  Inspection inspection{.image = image, .driver_needed = driver_needed(image)};
  inspection.kernels.reserve(kernels.size());
  for (const auto& signature : kernels)
    inspection.kernels.push_back({signature, {.name = signature.name}});
  return inspection;
}

void detail::add_resource_usage(Inspection& inspection, const std::vector<KernelResources>& figures,
                                std::string from, std::size_t dynamic_shared_bytes) {
  inspection.figures_from = std::move(from);
  std::map<std::string_view, const KernelResources*> by_name;
  for (const auto& resources : figures) by_name[resources.name] = &resources;
  for (auto& kernel : inspection.kernels) {
    const auto found = by_name.find(kernel.signature.name);
    if (found == by_name.end()) continue;
    kernel.resources = *found->second;
    kernel.occupancy.clear();
    for (const std::size_t size : block_sizes(kernel.signature)) {
      auto at_size =
          occupancy(kernel.resources, inspection.arch.value_or(Arch{}), size, dynamic_shared_bytes);
      if (at_size) kernel.occupancy.push_back(std::move(*at_size));
    }
  }
}

Analysis detail::analyse(const Image& image, const InspectOptions& options,
                         std::optional<Version> driver) {
  require_loadable(image);
  validate(options.jit);
  Analysis analysis{list_kernels(image, image.kernels())};
  Inspection& inspection = analysis.inspection;
  inspection.arch = options.arch ? options.arch : image.target();
  if (image.kind() == ImageKind::fatbin && !inspection.arch)
    inspection.arch = code_in(image).front().arch;
  if (inspection.arch) inspection.diagnostics = load_errors(image, {*inspection.arch, driver});
  annotate(inspection.diagnostics, image);
  if (auto error = option_error(options, driver)) {
    inspection.diagnostics.push_back(std::move(*error));
    return analysis;
  }

  if (image.kind() == ImageKind::cubin) {
    add_resource_usage(inspection, Access::state(image)->resources, "the cubin",
                       options.dynamic_shared_bytes);
    append(inspection.diagnostics,
           register_cap_warnings(options.jit, Access::state(image)->resources, {&image, 1},
                                 image.name()));
  } else if (image.kind() == ImageKind::fatbin) {
    analysis.not_assembled.emplace(ErrorKind::unsupported,
                                   "a fatbin's kernels show only in a real load");
  } else if (!options.signatures_only) {
    // A driver that is too old does not stop the toolkit. Any other load error would stop it, and
    // would then be reported twice.
    if (!inspection.arch || load_errors(image, {*inspection.arch}).empty())
      assemble_into(analysis, options);
  }
  return analysis;
}

Analysis detail::analyse(const Source& source, CompileOptions compile_options,
                         InspectOptions options, std::optional<Version> driver) {
  options.arch = options.arch.value_or(compile_options.arch.value_or(80));
  if (!compile_options.arch) compile_options.arch = specific_target(nvrtc_info(), *options.arch);
  if (!options.cache) options.cache = compile_options.cache;
  if (!compile_options.cache) compile_options.cache = options.cache;
  compile_options.output = ImageKind::ptx;
  compile_options.line_info = !compile_options.debug_info;
  const Compilation ptx = compile(source, compile_options);
  Analysis analysis = analyse(ptx.image, options, driver);
  Inspection& inspection = analysis.inspection;
  inspection.headers = ptx.report.headers;
  inspection.diagnostics.insert(inspection.diagnostics.begin(), ptx.report.diagnostics.begin(),
                                ptx.report.diagnostics.end());

  // Where the assembler could only estimate, NVRTC has the true figures.
  const auto estimated = [](const KernelInspection& kernel) { return kernel.resources.estimate; };
  if (options.jit == LoadOptions{} && std::ranges::any_of(inspection.kernels, estimated)) {
    compile_options.output = ImageKind::cubin;
    const CompileReport exact = compile(source, compile_options).report;
    inspection.diagnostics = load_errors(ptx.image, {*options.arch, driver});
    append(inspection.diagnostics, exact.diagnostics);
    add_resource_usage(inspection, exact.kernels, exact.compiler, options.dynamic_shared_bytes);
  }
  return analysis;
}

Inspection inspect(const Image& image, const InspectOptions& options) {
  return conclude(detail::analyse(image, options, std::nullopt));
}

Inspection inspect(const Source& source, const CompileOptions& compile_options,
                   const InspectOptions& options) {
  return conclude(detail::analyse(source, compile_options, options, std::nullopt));
}

}  // namespace ptxrt

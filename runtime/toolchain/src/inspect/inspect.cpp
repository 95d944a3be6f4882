#include <algorithm>

#include "compile/load_options.hpp"
#include "compile/nvcc_inputs.hpp"
#include "compile/register_cap.hpp"
#include "compile/target.hpp"
#include "compile/tool.hpp"
#include "diagnostics/line_info.hpp"
#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "inspect/inspector.hpp"
#include "inspect/listings.hpp"
#include "ptxrt/names.hpp"
#include "support/access.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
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

/// The image's kernels that match the options' pattern, each with its line of source.
Inspection matching_kernels(const Image& image, const InspectOptions& options) {
  std::vector<Signature> kernels = image.kernels();
  if (!options.kernels.empty()) {
    std::erase_if(kernels,
                  [&](const auto& kernel) { return !name_matches(kernel.name, options.kernels); });
  }
  Inspection inspection = detail::list_kernels(image, kernels);
  if (const ptx::Outline* outline = image.outline()) {
    std::map<std::string_view, std::optional<Origin>> origins;
    for (const ptx::Routine& routine : outline->routines) {
      if (routine.is_kernel && routine.body)
        origins[routine.name] = ptx::origin_of(routine, *outline);
    }
    for (auto& kernel : inspection.kernels) kernel.origin = origins[kernel.signature.name];
  }
  return inspection;
}

void add_load_doubt(Analysis& analysis, Arch gpu, const InspectOptions& options,
                    std::optional<Version> toolkit) {
  if (auto reason = detail::load_doubt(analysis.inspection.image, {gpu, options.driver}, toolkit))
    analysis.doubt.emplace(ErrorKind::unsupported, std::move(*reason));
}

/// A report that version 0.1.0 cached lacks the spills of callees, but its log has them.
std::vector<KernelResources> figures_of(const CompileReport& report) {
  return report.relocatable ? report.kernels : parse_compiler_log(report.log, "").kernels;
}

/// Whether some flag may be meant for the compiler's own assembler. PTX does not record those.
bool has_assembler_flags(const CompileOptions& options) {
  const auto is_for_assembler = [](const std::string& flag) {
    return support::contains(flag, "maxrregcount") || support::contains(flag, "ptxas") ||
           detail::names_options_file(flag);
  };
  return std::ranges::any_of(options.flags, is_for_assembler) ||
         std::ranges::any_of(options.nvcc_flags, is_for_assembler);
}

void assemble_into(Analysis& analysis, const InspectOptions& options) {
  Inspection& inspection = analysis.inspection;
  const Version toolkit = assembler_info().version;  // Throws if the toolkit has no assembler.
  try {
    AssembleOptions wanted{options.arch, options.jit, options.cache};
    auto [cubin, report] = assemble(inspection.image, wanted);
    inspection.arch = report.arch;
    append(inspection.diagnostics, report.diagnostics);
    add_resource_usage(inspection, figures_of(report), report.compiler,
                       options.dynamic_shared_bytes);
    add_load_doubt(analysis, report.arch, options, toolkit);
    if (!detail::needs_disassembly(inspection, options)) return;
    // PTX without line information still has lines of its own, which the assembler can record.
    wanted.jit.line_info = !Access::state(cubin)->has_line_info && !wanted.jit.debug_info;
    if (wanted.jit.line_info) cubin = assemble(inspection.image, wanted).image;
    detail::add_disassembly(inspection, cubin, options);
  } catch (const CompileError& error) {
    inspection.arch = error.report().arch;
    append(inspection.diagnostics, error.diagnostics());
    if (!has_errors(error.diagnostics()))
      inspection.diagnostics.push_back({.message = error.summary()});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_compiler) throw;
    analysis.doubt = error;
  }
}

/// Why the GPU or the driver would refuse the JIT options; nothing if both accept them.
std::optional<Diagnostic> option_error(const InspectOptions& options) {
  const Arch gpu = options.arch.value_or(options.jit.target.value_or(Arch{}));
  try {
    detail::validate(options.jit, {gpu, options.driver});
    return std::nullopt;
  } catch (const Error& error) {
    return Diagnostic{.message = error.summary()};
  }
}

/// The inspection, with a warning for any doubt.
Inspection conclude(Analysis analysis) {
  Inspection& inspection = analysis.inspection;
  if (const auto& reason = analysis.doubt) {
    const std::string lead =
        reason->kind() == ErrorKind::no_compiler ? "there are no figures: " : "";
    inspection.diagnostics.push_back(
        {.severity = Severity::warning,
         .file = inspection.image.name(),
         .message = lead + support::replaced(reason->summary(), "\n  ", "; ")});
  }
  return std::move(inspection);
}

}  // namespace

Inspection detail::list_kernels(const Image& image, const std::vector<Signature>& kernels) {
  Inspection inspection{.image = image, .driver_needed = driver_needed(image)};
  inspection.kernels.reserve(kernels.size());
  for (const auto& signature : kernels)
    inspection.kernels.push_back({signature, {.name = signature.name}});
  return inspection;
}

void detail::add_symbols(Inspection& inspection, const Image& image) {
  // The variables of NVIDIA's libraries can be a thousand, so the user's own come first.
  std::vector<GlobalVariable> variables = image.variables();
  std::stable_partition(variables.begin(), variables.end(), [](const GlobalVariable& variable) {
    const auto has = [&](const char* part) { return support::contains(variable.name, part); };
    return !has("4cuda") && !has("6thrust") && !has("3cub") && !has("2nv6target") &&
           !variable.name.starts_with("__") && !variable.name.starts_with('$');
  });
  std::ranges::move(variables, back_inserter(inspection.variables));
  std::ranges::copy(image.undefined(), back_inserter(inspection.undefined));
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

Analysis detail::analyse_code(const Image& image, const InspectOptions& options) {
  Analysis analysis{matching_kernels(image, options)};
  Inspection& inspection = analysis.inspection;
  add_symbols(inspection, image);
  inspection.arch = options.arch ? options.arch : image.target();
  if (inspection.arch)
    inspection.diagnostics = load_errors(image, {*inspection.arch, options.driver});
  annotate(inspection.diagnostics, image);
  if (options.listings) add_ptx_listings(inspection, image);
  if (auto error = option_error(options)) {
    inspection.diagnostics.push_back(std::move(*error));
    return analysis;
  }

  if (image.kind() == ImageKind::cubin) {
    const ImageState& cubin = *Access::state(image);
    add_resource_usage(inspection, cubin.resources, "the cubin", options.dynamic_shared_bytes);
    append(inspection.diagnostics,
           register_cap_warnings(options.jit, cubin.resources, {&image, 1}, image.name()));
    add_load_doubt(analysis, inspection.arch.value_or(Arch{}), options, cubin.toolkit);
    if (needs_disassembly(inspection, options)) add_disassembly(inspection, image, options);
  } else if (!options.signatures_only) {
    // A driver that is too old does not stop the toolkit. Any other load error would stop it, and
    // would then be reported twice.
    if (!inspection.arch || load_errors(image, {*inspection.arch}).empty())
      assemble_into(analysis, options);
  }
  return analysis;
}

Analysis detail::analyse(const Image& image, const InspectOptions& options) {
  require_loadable(image);
  validate(options.jit);
  const Container* file = container_of(image);
  Analysis analysis =
      file != nullptr ? analyse_container(image, *file, options) : analyse_code(image, options);
  Inspection& inspection = analysis.inspection;
  if (file == nullptr) {
    list_images(inspection, {{inspection.arch.value_or(Arch{}), options.driver}});
    for (const auto& kernel : inspection.kernels)
      inspection.images.front().kernels.push_back(kernel.resources);
  }
  if (!options.kernels.empty() && inspection.kernels.empty() &&
      (file == nullptr || !has_errors(inspection.diagnostics))) {
    throw NameError(
        support::format("{} has no kernel that matches '{}'", image.name(), options.kernels), {});
  }
  return analysis;
}

Analysis detail::analyse(const Source& source, CompileOptions compile_options,
                         InspectOptions options) {
  options.arch = options.arch.value_or(compile_options.arch.value_or(80));
  if (!options.cache) options.cache = compile_options.cache;
  if (!compile_options.cache) compile_options.cache = options.cache;
  if (!compile_options.arch)
    compile_options.arch = specific_target(source_compiler(compile_options), *options.arch);
  compile_options.output = ImageKind::ptx;
  // ptxas cannot read line information whose file name has a quote in it.
  const bool can_name_lines =
      !support::contains((support::working_folder() / source.name).native(), "\"");
  compile_options.line_info = !compile_options.debug_info && can_name_lines;
  const Compilation ptx = compile(source, compile_options);

  // With JIT options, it is the PTX that ships. Otherwise the compiler's own cubin has the true
  // figures, if it gets assembler options or if the toolkit's assembler can only estimate.
  const bool can_use_cubin = options.jit == LoadOptions{} && !options.signatures_only;
  const bool has_flags = can_use_cubin && has_assembler_flags(compile_options);
  InspectOptions for_ptx = options;
  if (has_flags) {
    for_ptx.spills = SpillTrace::none;
    for_ptx.listings = false;
  }
  Analysis analysis = analyse(ptx.image, for_ptx);
  Inspection& inspection = analysis.inspection;
  inspection.headers = ptx.report.headers;
  inspection.diagnostics.insert(inspection.diagnostics.begin(), ptx.report.diagnostics.begin(),
                                ptx.report.diagnostics.end());

  const auto estimated = [](const KernelInspection& kernel) { return kernel.resources.estimate; };
  const bool was_assembled = !inspection.figures_from.empty();
  if (was_assembled &&
      (has_flags || (can_use_cubin && std::ranges::any_of(inspection.kernels, estimated)))) {
    compile_options.output = ImageKind::cubin;
    const auto [cubin, exact] = compile(source, compile_options);
    inspection.diagnostics = load_errors(ptx.image, {*options.arch, options.driver});
    append(inspection.diagnostics, exact.diagnostics);
    add_resource_usage(inspection, figures_of(exact), exact.compiler, options.dynamic_shared_bytes);
    if (options.listings) add_ptx_listings(inspection, ptx.image);
    if (needs_disassembly(inspection, options)) add_disassembly(inspection, cubin, options);
  }
  return analysis;
}

Inspection inspect(const Image& image, const InspectOptions& options) {
  return conclude(detail::analyse(image, options));
}

Inspection inspect(const Source& source, const CompileOptions& compile_options,
                   const InspectOptions& options) {
  return conclude(detail::analyse(source, compile_options, options));
}

}  // namespace ptxrt

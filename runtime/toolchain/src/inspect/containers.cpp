// The inspection of fatbins and host files.
#include <algorithm>
#include <set>

#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "inspect/inspector.hpp"
#include "inspect/listings.hpp"
#include "ptxrt/names.hpp"
#include "support/access.hpp"
#include "support/activity.hpp"
#include "support/format.hpp"
#include "support/parallel.hpp"

namespace ptxrt {
namespace {

using detail::Analysis;
using detail::Container;
using detail::Fatbin;

/// The GPU and the driver that the options ask about.
detail::Loader loader_for(const Image& image, const InspectOptions& options) {
  if (options.arch) return {{*options.arch, options.driver}};
  const auto entries = image.entries();
  return {{entries.empty() ? Arch{} : entries.front().arch, options.driver}};
}

/// The kernels of one image that match the pattern, with the figures that a cubin records.
std::vector<KernelResources> recorded_kernels(const Image& image, const std::string& pattern) {
  const detail::ImageState& state = *detail::Access::state(image);
  std::vector<KernelResources> kernels = state.resources;
  if (image.kind() == ImageKind::ptx) {
    for (const Signature& kernel : state.kernels) kernels.push_back({.name = kernel.name});
  }
  std::erase_if(kernels, [&](const KernelResources& kernel) {
    return !pattern.empty() && !name_matches(kernel.name, pattern);
  });
  return kernels;
}

struct FatbinAnalysis {
  std::optional<Analysis> selected{};  ///< Nothing if the fatbin has no code for the GPU.
  bool is_wanted = true;               ///< False if no kernel of it matches the pattern.
};

/// `images` are the fatbin's own, and receive their kernels.
FatbinAnalysis analyse_fatbin(const Container& file, const Fatbin& fatbin,
                              std::span<ImageInspection> images, InspectOptions options) {
  const auto selected = std::ranges::find(images, true, &ImageInspection::selected);
  // Without a selected image, only the others can tell whether the pattern asks for this fatbin.
  const bool needs_others = selected == images.end() && !options.kernels.empty();
  bool has_match = false;
  for (std::size_t i = 0; i < images.size(); ++i) {
    if (images[i].selected || !(options.every_image || needs_others)) continue;
    images[i].kernels = recorded_kernels(file.extract(fatbin, fatbin.entries[i]), options.kernels);
    has_match = has_match || !images[i].kernels.empty();
  }
  if (selected == images.end()) return {.is_wanted = options.kernels.empty() || has_match};

  const container::Entry& entry = fatbin.entries[selected - images.begin()];
  const Image code = detail::extract_with_types(file, fatbin, entry);
  selected->kernels = recorded_kernels(code, options.kernels);
  if (!options.kernels.empty() && selected->kernels.empty()) return {.is_wanted = false};

  LoadOptions& jit = options.jit;
  if (!jit.max_registers && !jit.max_threads_per_block && entry.max_registers)
    jit.max_registers = std::clamp(*entry.max_registers, 16U, 255U);
  Analysis analysis = detail::analyse_code(code, options);
  Inspection& inspection = analysis.inspection;
  if (auto error = detail::compression_error(fatbin, entry, options.driver))
    inspection.diagnostics.push_back(std::move(*error));
  if (inspection.driver_needed) {
    inspection.driver_needed =
        std::max(*inspection.driver_needed, detail::driver_for(entry.image.compression));
  }
  const auto* ptx = detail::ptx_beside(fatbin, entry.image.arch);
  if (options.listings && ptx != nullptr && ptx != &entry)
    detail::add_ptx_listings(inspection, file.extract(fatbin, *ptx));
  // A library's images, all decompressed, could fill the memory.
  inspection.image = detail::part_of(file, {});
  return {.selected = std::move(analysis)};
}

/// Whether a file that was device-linked still has its objects' code for the GPU, which the CUDA
/// runtime may compile and link when the program starts.
bool may_be_linked_at_start(const Image& image, const Container& file,
                            const detail::Loader& loader) {
  if (image.kind() == ImageKind::fatbin || image.kind() == ImageKind::library) return false;
  const auto objects = container::find_fatbins(file.bytes(), container::Section::relocatable);
  return !objects.empty() &&
         objects.front().extent.offset != file.fatbins().front().extent.offset &&
         std::ranges::all_of(objects, [&](const Fatbin& fatbin) {
           return selected_entry(fatbin, loader) != nullptr;
         });
}

/// Adds the inspection of one fatbin's selected image to that of its file.
void add_part(Analysis& whole, Analysis part) {
  Inspection& into = whole.inspection;
  Inspection& from = part.inspection;
  into.driver_needed = std::max(into.driver_needed, from.driver_needed);
  std::ranges::move(from.kernels, back_inserter(into.kernels));
  std::ranges::move(from.diagnostics, back_inserter(into.diagnostics));
  std::ranges::move(from.variables, back_inserter(into.variables));
  std::ranges::move(from.undefined, back_inserter(into.undefined));
  if (!whole.doubt) whole.doubt = std::move(part.doubt);
}

}  // namespace

void detail::list_images(Inspection& inspection, const Loader& loader) {
  const Container* file = container_of(inspection.image);
  if (file == nullptr) {
    const ImageEntry entry = inspection.image.entries().front();
    inspection.images = {{entry, rank_of(entry, loader).has_value()}};
    return;
  }
  for (const Fatbin& fatbin : file->fatbins()) {
    const container::Entry* selected = selected_entry(fatbin, loader);
    for (const auto& entry : fatbin.entries)
      inspection.images.push_back({entry.image, &entry == selected});
  }
}

std::vector<ImageInspection> list_images(const Image& image, const InspectOptions& options) {
  if (image.kind() != ImageKind::lto_ir) detail::require_loadable(image);
  Inspection inspection{image};
  detail::list_images(inspection, loader_for(image, options));
  return std::move(inspection.images);
}

Analysis detail::analyse_container(const Image& image, const Container& file,
                                   const InspectOptions& options) {
  const Loader loader = loader_for(image, options);
  InspectOptions settled = options;
  settled.arch = loader.platform.gpu;
  Analysis whole{{.image = image, .arch = settled.arch}};
  Inspection& inspection = whole.inspection;
  list_images(inspection, loader);

  const std::vector<Fatbin>& fatbins = file.fatbins();
  std::vector<std::span<ImageInspection>> images;
  for (std::span rest(inspection.images); const Fatbin& fatbin : fatbins) {
    images.push_back(rest.first(fatbin.entries.size()));
    rest = rest.subspan(fatbin.entries.size());
  }
  std::vector<FatbinAnalysis> parts(fatbins.size());
  const support::Activity activity("inspecting", image.name(), parts.size());
  support::run_jobs(parts.size(), [&](std::size_t i) {
    parts[i] = analyse_fatbin(file, fatbins[i], images[i], settled);
    activity.advance();
  });

  std::vector<const Fatbin*> lacking;
  std::set<std::string> sources;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (auto& part = parts[i].selected) {
      sources.insert(part->inspection.figures_from);
      add_part(whole, std::move(*part));
    } else if (parts[i].is_wanted && fatbins[i].has_unknown_code) {
      whole.doubt.emplace(ErrorKind::unsupported,
                          fatbins[i].name + " has code of a kind that ptxrt does not know");
    } else if (parts[i].is_wanted) {
      lacking.push_back(&fatbins[i]);
    }
  }
  sources.erase("");
  inspection.figures_from = support::join(sources, " and ");
  if (!lacking.empty() && may_be_linked_at_start(image, file, loader)) {
    whole.doubt.emplace(
        ErrorKind::unsupported,
        support::format(
            "its linked code has no image for {0}, but its relocatable code does, which "
            "the CUDA runtime may link when the program starts; device-link for {0} to be sure",
            to_string(loader.platform.gpu)));
  } else if (!lacking.empty()) {
    inspection.diagnostics.push_back(missing_code_error(file, lacking, loader.platform.gpu));
  }
  merge_repeats(inspection.diagnostics, loader.platform);
  return whole;
}

}  // namespace ptxrt

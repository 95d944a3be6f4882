#include "image/selection.hpp"

#include <algorithm>
#include <array>

#include "image/image_state.hpp"

namespace ptxrt::detail {
namespace {

/// The first part of a Rank. Code that is too new for the driver is not ruled out: the toolkit may
/// still assemble such PTX, and the load of such a cubin says why it fails.
enum Preference : int {
  cubin_too_new,
  ptx_too_new,
  cubin_across_tegra,
  readable_ptx,
  matching_cubin,
  wanted_ptx,
};

bool has_same_sizes(const Signature& a, const Signature& b) {
  return a.known && b.known &&
         std::ranges::equal(a.parameters, b.parameters, {}, &Parameter::size, &Parameter::size);
}

}  // namespace

bool crosses_tegra(Arch cubin, Arch gpu) {
  const auto is_tegra = [](Arch arch) {
    return std::ranges::count(std::array{32, 53, 62, 72, 87}, arch.number) != 0;
  };
  return cubin.number != gpu.number && (is_tegra(cubin) || is_tegra(gpu));
}

std::optional<Rank> rank_of(const ImageEntry& image, const Loader& loader, int cuda_major) {
  const auto& [gpu, driver] = loader.platform;
  if (image.kind == ImageKind::cubin && loader.runs_machine_code && image.arch.cubin_runs_on(gpu)) {
    const Preference usable = crosses_tegra(image.arch, gpu) ? cubin_across_tegra : matching_cubin;
    return Rank(driver && cuda_major > driver->major ? cubin_too_new : usable, image.arch, {});
  }
  if (image.kind != ImageKind::ptx || !image.arch.ptx_runs_on(gpu)) return std::nullopt;
  // A driver that lacks some instructions is likelier to have all that an older target uses.
  const Arch target = loader.has_full_isa ? image.arch : Arch(-image.arch.number);
  const Version isa = image.isa.value_or(Version{});
  const bool too_new = driver && isa > ptx::newest_isa(*driver).value_or(isa);
  const Preference usable = loader.wants_jit ? wanted_ptx : readable_ptx;
  return Rank(too_new ? ptx_too_new : usable, target, isa);
}

const container::Entry* selected_entry(const Fatbin& fatbin, const Loader& loader) {
  const auto rank = [&](const container::Entry& entry) { return rank_of(entry.image, loader); };
  const auto best = std::ranges::max_element(fatbin.entries, {}, rank);
  return best != fatbin.entries.end() && rank(*best) ? &*best : nullptr;
}

const container::Entry* ptx_beside(const Fatbin& fatbin, Arch arch) {
  if (const auto* older = selected_entry(fatbin, {{arch}, false})) return older;
  const auto newer = std::ranges::find_if(fatbin.entries, [](const container::Entry& entry) {
    return entry.image.kind == ImageKind::ptx;
  });
  return newer != fatbin.entries.end() ? &*newer : nullptr;
}

Image extract_with_types(const Container& file, const Fatbin& fatbin,
                         const container::Entry& entry) {
  Image image = file.extract(fatbin, entry);
  const auto has_only_sizes = [](const Signature& kernel) {
    return kernel.name == kernel.demangled && !kernel.parameters.empty();
  };
  if (image.kind() != ImageKind::cubin || std::ranges::none_of(image.kernels(), has_only_sizes))
    return image;
  const container::Entry* beside = ptx_beside(fatbin, entry.image.arch);
  if (beside == nullptr || beside->scrambled) return image;

  const Image ptx = file.extract(fatbin, *beside);
  std::map<std::string_view, const Signature*> typed;
  for (const Signature& kernel : ptx.kernels()) typed[kernel.name] = &kernel;
  std::vector<Signature> kernels = image.kernels();
  for (Signature& kernel : kernels) {
    const auto found = typed.find(kernel.name);
    if (found != typed.end() && has_same_sizes(kernel, *found->second))
      kernel.parameters = found->second->parameters;
  }
  return with_kernels(image, std::move(kernels));
}

bool needs_jit(const Image& image, Arch gpu) {
  const Container* file = container_of(image);
  if (file == nullptr) {
    return image.kind() != ImageKind::cubin || !image.target().value_or(Arch{}).cubin_runs_on(gpu);
  }
  return std::ranges::any_of(file->fatbins(), [&](const Fatbin& fatbin) {
    const container::Entry* entry = selected_entry(fatbin, {{gpu}});
    return entry != nullptr && entry->image.kind == ImageKind::ptx;
  });
}

}  // namespace ptxrt::detail

#include "ptxrt/bundle.hpp"

#include <algorithm>

#include "compile/recipe.hpp"
#include "container/compression.hpp"
#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "load/loader.hpp"
#include "ptxrt/error.hpp"
#include "support/access.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

using support::format;

[[noreturn]] void throw_nothing_runs(std::string_view what, const Device& device,
                                     const std::vector<ImageEntry>& held) {
  throw Error(
      ErrorKind::load,
      format("nothing in {} runs on {}: there is {}\n  add PTX for {} or an older target", what,
             to_string(device), detail::describe_entries(held), to_string(device.arch())));
}

/// Whether an image is free of load errors, and then its Rank.
using Suitability = std::optional<std::pair<bool, detail::Rank>>;

/// A container suits a device as well as the worst of its fatbins that have code for the device.
Suitability suitability(const Image& image, const detail::Loader& loader) {
  const detail::Container* file = detail::container_of(image);
  if (file == nullptr) {
    const Version toolkit = detail::Access::state(image)->toolkit.value_or(Version{});
    const auto rank = detail::rank_of(image.entries().front(), loader, toolkit.major);
    if (!rank) return std::nullopt;
    return std::pair(detail::load_errors(image, loader.platform).empty(), *rank);
  }
  Suitability worst;
  bool is_whole = true;
  for (const detail::Fatbin& fatbin : file->fatbins()) {
    const auto* entry = detail::selected_entry(fatbin, loader);
    Suitability own;
    try {
      if (entry != nullptr) own = suitability(file->extract(fatbin, *entry), loader);
    } catch (const InputError&) {
      // A driver may still read it, so it ranks by its header, below all that is known to load.
      own.emplace(false, detail::rank_of(entry->image, loader).value_or(detail::Rank{}));
    }
    is_whole =
        is_whole && own && !detail::compression_error(fatbin, *entry, loader.platform.driver);
    if (own && (!worst || own < worst)) worst = own;
  }
  if (worst) worst->first = worst->first && is_whole;
  return worst;
}

}  // namespace

Image best_image(std::span<const Image> images, const Device& device) {
  const detail::Loader loader = detail::loader_of(device);
  std::vector<Suitability> ranks;
  for (const Image& image : images) ranks.push_back(suitability(image, loader));
  const auto best = std::ranges::max_element(ranks);
  if (best != ranks.end() && *best) return images[best - ranks.begin()];

  std::vector<ImageEntry> held;
  for (const Image& image : images) std::ranges::copy(image.entries(), back_inserter(held));
  throw_nothing_runs("the list of images", device, held);
}

std::vector<std::string_view> Bundle::variants() const {
  std::vector<std::string_view> names;
  for (const Entry& entry : entries_) {
    if (std::ranges::count(names, entry.variant) == 0) names.push_back(entry.variant);
  }
  return names;
}

Image Bundle::select(const Device& device, std::string_view variant) const {
  return select(device, variant, {});
}

Image Bundle::select(const Device& device, std::string_view variant, const LoadOptions& jit) const {
  std::vector<Entry> candidates;
  for (const Entry& entry : entries_) {
    if (entry.variant == variant) candidates.push_back(entry);
  }
  if (candidates.empty()) {
    const auto known = variants();
    throw NameError(
        format("{} has no variant '{}'; it has '{}'", name_, variant, support::join(known, "', '")),
        {known.begin(), known.end()});
  }
  // A container is a variant's only entry, and its load chooses among its images.
  if (is_container(candidates.front().kind)) return image(candidates.front());

  detail::Loader loader = detail::loader_of(device);
  loader.wants_jit = jit != LoadOptions{};
  const auto rank = [&](const Entry& entry) {
    return detail::rank_of({entry.kind, entry.arch, entry.isa}, loader, entry.cuda_major);
  };
  if (const auto best = std::ranges::max_element(candidates, {}, rank); rank(*best))
    return image(*best);
  std::vector<ImageEntry> held;
  held.reserve(candidates.size());
  for (const Entry& entry : candidates) held.push_back({entry.kind, entry.arch});
  throw_nothing_runs(name_, device, held);
}

Image Bundle::image(const Entry& entry) const {
  std::string name = format("{}.{}", name_, to_string(entry.kind));
  if (!entry.variant.empty()) name += format(" [{}]", entry.variant);
  if (entry.is_deferred) {
    const Image made = detail::follow_recipe(entry.content);
    return Image::from_string(std::string(made.content()), std::move(name));
  }
  if (entry.uncompressed_bytes == 0)
    return Image::from_string(std::string(entry.content), std::move(name));

  detail::require_within_limit(name, entry.uncompressed_bytes);
  auto content = container::decompress(Compression::zstd, entry.content, entry.uncompressed_bytes);
  if (!content) {
    throw InputError(name, 0,
                     format("the embedded image is not {} bytes compressed with zstd",
                            entry.uncompressed_bytes));
  }
  return Image::from_string(std::move(*content), std::move(name));
}

}  // namespace ptxrt

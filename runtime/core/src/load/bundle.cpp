#include "ptxrt/bundle.hpp"

#include <zstd.h>

#include <algorithm>
#include <tuple>

#include "core/device_state.hpp"
#include "image/compatibility.hpp"
#include "image/image_state.hpp"
#include "ptxrt/error.hpp"
#include "support/access.hpp"
#include "support/format.hpp"

// The build copies ZSTD_decompress into the library under this name; see ptxrt_absorb().
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] decltype(ZSTD_decompress) ptxrt_ZSTD_decompress;

namespace ptxrt {
namespace {

using support::format;

/// How well an image suits the device: higher is better, and nothing if it cannot run there. PTX
/// that is too new for the driver ranks low but is not ruled out, since the toolkit may still
/// assemble it. A cubin from too new a toolkit ranks lowest, so that its load can say why it fails.
std::optional<std::tuple<int, Arch, Version>> rank(const Bundle::Entry& code, const Device& gpu,
                                                   bool wants_jit) {
  const DeviceProperties& device = gpu.properties();
  const driver::Capabilities& capabilities = detail::capabilities_of(gpu);
  if (code.kind == ImageKind::cubin && capabilities.runs_machine_code &&
      code.arch.cubin_runs_on(device.arch)) {
    return std::tuple(code.cuda_major <= device.driver.major ? 2 : -1, code.arch, Version{});
  }
  if (code.kind != ImageKind::ptx || !code.arch.ptx_runs_on(device.arch)) return std::nullopt;
  // A driver that lacks some instructions is likelier to have all that an older target uses.
  const Arch preference = capabilities.has_full_isa ? code.arch : Arch(-code.arch.number);
  const bool driver_reads_it = code.isa <= ptx::newest_isa(device.driver).value_or(code.isa);
  const int readable = wants_jit ? 3 : 1;
  return std::tuple(driver_reads_it ? readable : 0, preference, code.isa);
}

std::size_t choose(std::span<const Bundle::Entry> candidates, std::string_view what,
                   const Device& device, bool wants_jit = false) {
  const auto rank_here = [&](const Bundle::Entry& code) { return rank(code, device, wants_jit); };
  const auto best = std::ranges::max_element(candidates, {}, rank_here);
  if (best != candidates.end() && rank_here(*best)) return best - candidates.begin();

  const auto held = support::join(candidates, ", ", [](const Bundle::Entry& code) {
    return format("{} for {}", to_string(code.kind), to_string(code.arch));
  });
  throw Error(
      ErrorKind::load,
      format("nothing in {} runs on {}: there is {}\n  add PTX for {} or an older target", what,
             to_string(device), held.empty() ? "no image at all" : held, to_string(device.arch())));
}

}  // namespace

Image best_image(std::span<const Image> images, const Device& device) {
  std::vector<Bundle::Entry> candidates;
  std::vector<const Image*> sources;
  for (const Image& image : images) {
    if (image.kind() == ImageKind::fatbin && !detail::capabilities_of(device).runs_machine_code)
      continue;
    for (const auto& code : detail::code_in(image)) {
      candidates.push_back({{},
                            code.kind,
                            code.arch,
                            image.isa_version().value_or(Version{}),
                            {},
                            detail::Access::state(image)->toolkit.value_or(Version{}).major});
      sources.push_back(&image);
    }
  }
  return *sources[choose(candidates, "the list of images", device)];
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
  return image(candidates[choose(candidates, name_, device, jit != LoadOptions{})]);
}

Image Bundle::image(const Entry& entry) const {
  std::string name = format("{}.{}", name_, to_string(entry.kind));
  if (!entry.variant.empty()) name += format(" [{}]", entry.variant);
  if (entry.uncompressed_bytes == 0)
    return Image::from_string(std::string(entry.content), std::move(name));

  std::string content(std::min(entry.uncompressed_bytes, Image::max_bytes), '\0');
  const std::size_t size = ptxrt_ZSTD_decompress(content.data(), content.size(),
                                                 entry.content.data(), entry.content.size());
  if (size != entry.uncompressed_bytes) {
    throw InputError(name, 0,
                     format("the embedded image is not {} bytes compressed with zstd",
                            entry.uncompressed_bytes));
  }
  return Image::from_string(std::move(content), std::move(name));
}

}  // namespace ptxrt

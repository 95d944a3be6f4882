#include "image/compatibility.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "diagnostics/hints.hpp"
#include "image/image_state.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/names.hpp"
#include "support/access.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

Diagnostic wrong_gpu_error(const std::string& file, const std::vector<ImageEntry>& entries,
                           Arch gpu) {
  const auto name = to_string(Arch(gpu.number));
  const bool only_lto_ir = std::ranges::all_of(
      entries, [](const ImageEntry& entry) { return entry.kind == ImageKind::lto_ir; });
  return {.file = file,
          .message = format("it holds {}, but the GPU is {}", describe_entries(entries), name),
          .hint = only_lto_ir
                      ? "link LTO-IR before loading it (ptxrt link, or ptxrt::link)"
                      : format("rebuild for {}, or ship PTX, which runs on later GPUs", name)};
}

std::vector<Diagnostic> cubin_errors(const Image& cubin, const ptx::Platform& platform) {
  std::vector<Diagnostic> found;
  if (auto unsupported_gpu = ptx::obstacle(platform)) found.push_back(std::move(*unsupported_gpu));
  if (needs_jit(cubin, platform.gpu))
    found.push_back(wrong_gpu_error(cubin.name(), cubin.entries(), platform.gpu));
  const auto toolkit = Access::state(cubin)->toolkit;
  if (toolkit && platform.driver && toolkit->major > platform.driver->major) {
    found.push_back(
        {.message = format("it was built by CUDA {}, but the driver is for {}", to_string(*toolkit),
                           ptx::describe_driver(*platform.driver)),
         .hint = format("update the driver to {} or later, or rebuild with a CUDA {} toolkit",
                        ptx::describe_driver({toolkit->major, 0}), platform.driver->major)});
  }
  for (const auto& symbol : cubin.undefined()) {
    found.push_back({.message = format("'{}' is used but not defined", demangle(symbol)),
                     .hint = std::string(hint_for_undefined(symbol))});
  }
  for (auto& diagnostic : found) diagnostic.file = cubin.name();
  return found;
}

std::vector<Diagnostic> container_errors(const Container& file, const ptx::Platform& platform) {
  std::vector<Diagnostic> found;
  std::vector<const Fatbin*> lacking;
  for (const Fatbin& fatbin : file.fatbins()) {
    const container::Entry* entry = selected_entry(fatbin, {platform});
    if (entry == nullptr) {
      lacking.push_back(&fatbin);
      continue;
    }
    if (auto error = compression_error(fatbin, *entry, platform.driver))
      found.push_back(std::move(*error));
    try {
      std::ranges::move(load_errors(file.extract(fatbin, *entry), platform), back_inserter(found));
    } catch (const InputError& unreadable) {
      found.push_back({.file = unreadable.file(), .message = unreadable.problem()});
    }
  }
  if (!lacking.empty()) found.push_back(missing_code_error(file, lacking, platform.gpu));
  merge_repeats(found, platform);
  return found;
}

}  // namespace

void require_loadable(const Image& image) {
  if (image.kind() == ImageKind::lto_ir)
    throw InputError(image.name(), 0, "this is LTO-IR, which only a linker takes; link it first");
  const Container* file = container_of(image);
  if (file != nullptr && file->fatbins().empty()) {
    throw InputError(image.name(), 0,
                     "this host file has no device code: no section .nv_fatbin or __nv_relfatbin");
  }
}

std::vector<Diagnostic> load_errors(const Image& image, const ptx::Platform& platform) {
  if (const Container* file = container_of(image)) return container_errors(*file, platform);
  if (const ptx::Outline* outline = image.outline())
    return ptx::obstacles(*outline, image.name(), platform);
  return cubin_errors(image, platform);
}

std::optional<std::string> load_doubt(const Image& image, const ptx::Platform& platform,
                                      std::optional<Version> toolkit) {
  const Arch gpu(platform.gpu.number);
  const Arch target = image.target().value_or(gpu);
  const bool is_cubin = image.kind() == ImageKind::cubin;
  if (is_cubin && crosses_tegra(target, gpu)) {
    return format(
        "NVIDIA does not promise that a cubin for {} runs on {}, since one of them is a "
        "Tegra GPU; ship a cubin for {}, or PTX",
        to_string(target), to_string(gpu), to_string(gpu));
  }
  if (!platform.driver) return std::nullopt;

  // Past the end of ptxrt's tables, a driver is taken to know what a toolkit of its version knows.
  const std::string driver = ptx::describe_driver(*platform.driver);
  const bool driver_has_toolkit = toolkit && *platform.driver >= *toolkit;
  if (!ptx::newest_isa(*platform.driver) && (!toolkit || toolkit->major < platform.driver->major))
    return format("ptxrt does not know which GPUs a driver for {} supports", driver);
  if (!ptx::oldest_isa(gpu) && (!driver_has_toolkit || (is_cubin && target.number != gpu.number)))
    return format("ptxrt does not know whether a driver for {} supports {}", driver,
                  to_string(gpu));
  if (const auto isa = image.isa_version(); isa && !ptx::is_known_isa(*isa) && !driver_has_toolkit)
    return format("ptxrt does not know whether a driver for {} reads PTX {}", driver,
                  to_string(*isa));
  return std::nullopt;
}

Version driver_for(Compression compression) {
  return compression == Compression::zstd ? Version{12, 4} : Version{};
}

std::optional<Diagnostic> compression_error(const Fatbin& fatbin, const container::Entry& entry,
                                            std::optional<Version> driver) {
  const Version needed = driver_for(entry.image.compression);
  if (!driver || *driver >= needed) return std::nullopt;
  return Diagnostic{
      .file = fatbin.name,
      .message = format("its {} is compressed with {}, which a driver for {} cannot read",
                        describe_entries({entry.image}), to_string(entry.image.compression),
                        ptx::describe_driver(*driver)),
      .hint = format("update the driver to {} or later, or rebuild with nvcc --compress-mode=none",
                     ptx::describe_driver(needed))};
}

Diagnostic missing_code_error(const Container& file, const std::vector<const Fatbin*>& lacking,
                              Arch gpu) {
  std::vector<ImageEntry> entries;
  for (const auto& entry : lacking.front()->entries) entries.push_back(entry.image);
  Diagnostic error = wrong_gpu_error(lacking.front()->name, entries, gpu);
  if (file.fatbins().size() > 1) {
    error.message +=
        format("; of the file's {} fatbins, {} {} no code for it", file.fatbins().size(),
               lacking.size(), lacking.size() == 1 ? "has" : "have");
  }
  return error;
}

std::string describe_entries(const std::vector<ImageEntry>& entries) {
  std::set<std::pair<ImageKind, Arch>> seen;
  std::vector<std::string> parts;
  for (const ImageEntry& entry : entries) {
    if (seen.emplace(entry.kind, entry.arch).second)
      parts.push_back(format("{} for {}", to_string(entry.kind), to_string(entry.arch)));
  }
  return parts.empty() ? "no image at all" : support::join(parts, ", ");
}

void merge_repeats(std::vector<Diagnostic>& diagnostics, const ptx::Platform& platform) {
  // That the driver does not support the GPU is one fact, however many fatbins meet it.
  const auto unsupported_gpu = ptx::obstacle(platform);
  std::map<std::pair<Severity, std::string>, std::size_t> places;
  for (Diagnostic& diagnostic : std::exchange(diagnostics, {})) {
    const auto [place, is_new] =
        places.try_emplace({diagnostic.severity, diagnostic.message}, diagnostics.size());
    if (is_new) {
      diagnostics.push_back(std::move(diagnostic));
    } else if (!unsupported_gpu || unsupported_gpu->message != diagnostic.message) {
      diagnostics[place->second].count += diagnostic.count;
    }
  }
}

void throw_driver_too_old(Version driver, std::string_view what, Version since) {
  throw Error(ErrorKind::unsupported,
              format("{} needs a driver for {} or later, but this one is for {}", what,
                     ptx::describe_driver(since), ptx::describe_driver(driver)));
}

void annotate(std::vector<Diagnostic>& diagnostics, const Image& image) {
  if (const ptx::Outline* outline = image.outline()) {
    ptx::annotate(diagnostics, image.name(), image.content(), *outline);
  }
}

}  // namespace ptxrt::detail

#include "image/compatibility.hpp"

#include <algorithm>

#include "image/image_state.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/names.hpp"
#include "support/access.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

bool runs_without_jit(const FatbinEntry& code, Arch gpu) {
  return code.kind == ImageKind::cubin && code.arch.cubin_runs_on(gpu);
}

}  // namespace

std::vector<FatbinEntry> code_in(const Image& image) {
  if (image.kind() == ImageKind::fatbin) return read_fatbin(image.content(), image.name());
  return {{image.kind(), image.target().value_or(Arch{})}};
}

void require_loadable(const Image& image) {
  if (image.kind() <= ImageKind::fatbin) return;
  throw InputError(image.name(), 0,
                   format("this {} file is not PTX, a cubin or a fatbin; if it holds device code, "
                          "link it first",
                          to_string(image.kind())));
}

bool needs_jit(const Image& image, Arch gpu) {
  return std::ranges::none_of(code_in(image),
                              [&](auto code) { return runs_without_jit(code, gpu); });
}

std::vector<Diagnostic> load_errors(const Image& image, const ptx::Platform& platform) {
  if (const ptx::Outline* outline = image.outline()) {
    return ptx::obstacles(*outline, image.name(), platform);
  }
  std::vector<Diagnostic> found;
  if (auto too_old = ptx::obstacle(platform)) found.push_back(std::move(*too_old));

  const auto entries = code_in(image);
  const auto usable = [&](const FatbinEntry& code) {
    return runs_without_jit(code, platform.gpu) ||
           (code.kind == ImageKind::ptx && code.arch.ptx_runs_on(platform.gpu));
  };
  if (std::ranges::none_of(entries, usable)) {
    const auto held = support::join(entries, ", ", [](const FatbinEntry& code) {
      return format("{} for {}", to_string(code.kind), to_string(code.arch));
    });
    const auto gpu = to_string(Arch(platform.gpu.number));
    found.push_back({.message = format("it holds {}, but the GPU is {}", held, gpu),
                     .hint = format("rebuild for {}, or ship PTX, which runs on later GPUs", gpu)});
  }
  const auto toolkit = Access::state(image)->toolkit;
  if (toolkit && platform.driver && toolkit->major > platform.driver->major) {
    found.push_back(
        {.message = format("it was built by CUDA {}, but the driver is for {}", to_string(*toolkit),
                           ptx::describe_driver(*platform.driver)),
         .hint = format("update the driver to {} or later, or rebuild with a CUDA {} toolkit",
                        ptx::describe_driver({toolkit->major, 0}), platform.driver->major)});
  }
  for (const auto& symbol : image.undefined()) {
    found.push_back({.message = format("'{}' is used but not defined", demangle(symbol)),
                     .hint = "link the file with the code that defines it"});
  }
  for (auto& diagnostic : found) diagnostic.file = image.name();
  return found;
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

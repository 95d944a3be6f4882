// What can be said about loading an image without asking a driver or a compiler.
#pragma once

#include <vector>

#include "ptxrt/image.hpp"
#include "ptxrt/ptx/compatibility.hpp"

namespace ptxrt::detail {

/// The image's kind and target, or those of each entry of a fatbin.
std::vector<FatbinEntry> code_in(const Image& image);

/// Throws for kinds of image that must be linked first.
void require_loadable(const Image& image);

/// Whether loading the image on `gpu` needs the JIT compiler or the driver's cache.
bool needs_jit(const Image& image, Arch gpu);

/// Each reason why the image will not load on `platform`, with what to do about it.
std::vector<Diagnostic> load_errors(const Image& image, const ptx::Platform& platform);

/// Throws an Error of kind unsupported: `what` needs a driver for CUDA `since` or later.
[[noreturn]] void throw_driver_too_old(Version driver, std::string_view what, Version since);

/// Adds the offending line, and where it came from, to diagnostics about a PTX image.
void annotate(std::vector<Diagnostic>& diagnostics, const Image& image);

}  // namespace ptxrt::detail

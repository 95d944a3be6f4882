// What can be said about loading an image without asking a driver or a compiler.
#pragma once

#include <vector>

#include "image/selection.hpp"

namespace ptxrt::detail {

/// Throws for LTO-IR, which must be linked first, and for a host file without device code.
void require_loadable(const Image& image);

/// Each reason why the image will not load on `platform`, with what to do about it.
std::vector<Diagnostic> load_errors(const Image& image, const ptx::Platform& platform);

/// Why the rules do not settle whether PTX or a cubin without load_errors() loads on `platform`.
/// `toolkit` is the CUDA version that built the cubin, or that assembled the PTX for this GPU.
std::optional<std::string> load_doubt(const Image& image, const ptx::Platform& platform,
                                      std::optional<Version> toolkit);

/// The oldest driver that reads a fatbin's entry at all.
Version driver_for(Compression compression);

/// An error if the driver cannot decompress a fatbin's entry.
std::optional<Diagnostic> compression_error(const Fatbin& fatbin, const container::Entry& entry,
                                            std::optional<Version> driver);

/// The error for those of a container's fatbins that have no code for `gpu`.
Diagnostic missing_code_error(const Container& file, const std::vector<const Fatbin*>& lacking,
                              Arch gpu);

/// "cubin for sm_80, ptx for sm_90", with each pair once.
std::string describe_entries(const std::vector<ImageEntry>& entries);

/// Keeps the first of the diagnostics that the fatbins of one file share, with their count.
void merge_repeats(std::vector<Diagnostic>& diagnostics, const ptx::Platform& platform);

/// Throws an Error of kind unsupported: `what` needs a driver for CUDA `since` or later.
[[noreturn]] void throw_driver_too_old(Version driver, std::string_view what, Version since);

/// Adds the offending line, and where it came from, to diagnostics about a PTX image.
void annotate(std::vector<Diagnostic>& diagnostics, const Image& image);

}  // namespace ptxrt::detail

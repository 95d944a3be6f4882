// One piece of device code compiled for several architectures, and the choice of an image for a
// device.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/device.hpp"
#include "ptxrt/image.hpp"
#include "ptxrt/load.hpp"

namespace ptxrt {

/// Chooses an image for the device: the newest cubin that runs on it, else the PTX with the newest
/// target that its driver can JIT-compile. The emulator takes the PTX with the oldest target. A
/// container counts as the image that its load would take, and is returned whole. An image that
/// check() would fail is chosen only if every other would fail too.
/// Throws an Error of kind load if no image suits the device's architecture.
Image best_image(std::span<const Image> images, const Device& device);

/// The images that ptxrt_add_kernels() embeds in a program. An image is decompressed and parsed
/// only when it is selected.
class Bundle {
 public:
  struct Entry {
    std::string_view variant;  ///< The variant's defines, such as "TILE=16"; often empty.
    ImageKind kind;
    Arch arch;
    Version isa;  ///< The `.version` of PTX.
    std::string_view content;

    /// For a cubin, the major version of the toolkit that built it, or 0 if unknown. A driver of an
    /// older major version refuses the cubin.
    int cuda_major = 0;

    /// The image's size if `content` is compressed with zstd; 0 if it is not compressed.
    std::size_t uncompressed_bytes = 0;

    /// Internal to ptxrt's own build: `content` is not the image, but says how to compile it.
    bool is_deferred = false;
  };

  /// What the arguments refer to must outlive the bundle.
  constexpr Bundle(std::string_view name, std::span<const Entry> entries,
                   std::string_view code_digest = {}, std::string_view tuning = {})
      : name_(name), entries_(entries), code_digest_(code_digest), tuning_(tuning) {}

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  /// The digest of the source and its options, as in tuning results; empty if unknown.
  [[nodiscard]] std::string_view code_digest() const { return code_digest_; }

  /// The embedded tuning results, as JSON; empty if there are none.
  [[nodiscard]] std::string_view tuning() const { return tuning_; }

  /// The distinct variants, in the order of entries().
  [[nodiscard]] std::vector<std::string_view> variants() const;

  /// The image of `variant` that best_image() would choose. Throws a NameError for an unknown
  /// variant.
  [[nodiscard]] Image select(const Device& device, std::string_view variant = {}) const;

  /// Selects an image for a load with the options `jit`. If any option is set, PTX is preferred to
  /// a cubin, on which JIT options have no effect.
  [[nodiscard]] Image select(const Device& device, std::string_view variant,
                             const LoadOptions& jit) const;

  /// Decompresses and parses one of entries().
  [[nodiscard]] Image image(const Entry& entry) const;

 private:
  std::string_view name_;
  std::span<const Entry> entries_;
  std::string_view code_digest_;
  std::string_view tuning_;
};

}  // namespace ptxrt

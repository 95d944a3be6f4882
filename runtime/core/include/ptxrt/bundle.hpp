// The same code for several targets, and the choice among them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/device.hpp"
#include "ptxrt/image.hpp"
#include "ptxrt/load.hpp"

namespace ptxrt {

/// The best of `images` for the device: the newest cubin that runs on it, else the PTX with the
/// newest target that its driver will load. Throws an Error of kind load that says why none does.
Image best_image(std::span<const Image> images, const Device& device);

/// Images embedded in the program, as ptxrt_add_kernels() makes them. An image is read only once it
/// is chosen.
class Bundle {
 public:
  struct Entry {
    std::string_view variant;  ///< The defines that set it apart, such as "TILE=16"; often empty.
    ImageKind kind;
    Arch arch;
    Version isa;  ///< For PTX.
    std::string_view content;
    int cuda_major = 0;  ///< For a cubin: that of its toolkit, if known. Older drivers refuse it.

    /// If `content` is compressed with zstd, the size of the image; otherwise 0.
    std::size_t uncompressed_bytes = 0;
  };

  /// The name and the entries must outlive the bundle.
  constexpr Bundle(std::string_view name, std::span<const Entry> entries)
      : name_(name), entries_(entries) {}

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  /// Each variant once, in order.
  [[nodiscard]] std::vector<std::string_view> variants() const;

  /// The best image of a variant, as best_image() would choose it.
  [[nodiscard]] Image select(const Device& device, std::string_view variant = {}) const;

  /// The same for a load with these options. If there are any, PTX that the driver can compile
  /// comes before a cubin, on which they would have no effect.
  [[nodiscard]] Image select(const Device& device, std::string_view variant,
                             const LoadOptions& jit) const;

  /// One of entries() as an image.
  [[nodiscard]] Image image(const Entry& entry) const;

 private:
  std::string_view name_;
  std::span<const Entry> entries_;
};

}  // namespace ptxrt

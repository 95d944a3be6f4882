#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/binary.hpp"
#include "ptxrt/native.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt {

namespace ptx {
struct Outline;
}
namespace detail {
struct ImageState;
}

/// Device code to load or link, in any format of ImageKind. An Image needs no device, is immutable,
/// and is cheap to copy. The format is detected from the content, and PTX is normalised by
/// ptx::clean(). Creating one throws an InputError if the content is empty, truncated or not device
/// code.
///
/// A host file of more than 16 MiB stays on disk, and only the parts that are needed are read. If
/// that file is overwritten meanwhile, using the Image throws an InputError.
class Image {
 public:
  /// The size limit of an image, far above that of any real one. A host file may be larger.
  static constexpr std::size_t max_bytes = std::size_t{1} << 30U;

  static Image read(const std::filesystem::path& path);

  /// Copies an image from memory. `name` identifies it in reports and errors.
  static Image from_string(std::string content, std::string name = "<memory>");
  static Image from_bytes(std::span<const std::byte> content, std::string name = "<memory>");
  static Image from_bytes(std::span<const unsigned char> content, std::string name = "<memory>");

  /// Saves content() to a file, which is replaced atomically.
  void write(const std::filesystem::path& path) const;

  [[nodiscard]] ImageKind kind() const;
  [[nodiscard]] const std::string& name() const;

  /// The image's bytes. For PTX they are the normalised text, without a trailing NUL.
  [[nodiscard]] std::string_view content() const;

  /// The target architecture of PTX or a cubin; nullopt for other kinds.
  [[nodiscard]] std::optional<Arch> target() const;

  /// The `.version` of PTX; nullopt for other kinds.
  [[nodiscard]] std::optional<Version> isa_version() const;

  /// The images in a container, in the file's order; none is decompressed for this. PTX, a cubin or
  /// LTO-IR has one entry, which is itself.
  [[nodiscard]] std::vector<ImageEntry> entries() const;

  /// Decompresses one of entries(). nvcc scrambles LTO-IR, so that comes as a fatbin of one image.
  [[nodiscard]] Image extract(std::size_t index) const;

  /// The part of a container that defines a kernel: its fatbins that have the kernel, which are
  /// quicker to load than a whole library. Other images come back whole. `kernel` is any name that
  /// Module::function() accepts; a NameError is thrown as there.
  [[nodiscard]] Image fatbins_with(std::string_view kernel) const;

  /// The kernels and variables. For a container they are those of all its images, each symbol once,
  /// and the first call reads every image.
  [[nodiscard]] const std::vector<Signature>& kernels() const;
  [[nodiscard]] const std::vector<GlobalVariable>& variables() const;

  /// The symbols that must be linked in before PTX or a cubin can load.
  [[nodiscard]] const std::vector<std::string>& undefined() const;

  /// The mangled symbol for each name expression in CompileOptions::names.
  [[nodiscard]] const std::map<std::string, std::string>& lowered_names() const;

  /// Finds a kernel's signature by any name that Module::function() accepts, or throws a NameError.
  [[nodiscard]] const Signature& kernel(std::string_view name) const;

  /// The parsed declarations of PTX; null for other kinds.
  [[nodiscard]] const ptx::Outline* outline() const;

 private:
  friend detail::Access;
  explicit Image(std::shared_ptr<const detail::ImageState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::ImageState> state_;
};

}  // namespace ptxrt

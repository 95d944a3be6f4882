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

/// Device code, ready to load or link: PTX, a cubin or a fatbin. Needs no device, never changes,
/// and is cheap to copy. The content tells the kind; PTX is cleaned as ptx::clean() describes.
/// Making one throws an InputError for what no driver could load: an empty, foreign or truncated
/// file.
class Image {
 public:
  /// The largest image, well above any real one.
  static constexpr std::size_t max_bytes = std::size_t{1} << 30U;

  static Image read(const std::filesystem::path& path);

  /// `name` stands for the image in reports and errors.
  static Image from_string(std::string content, std::string name = "<memory>");
  static Image from_bytes(std::span<const std::byte> content, std::string name = "<memory>");
  static Image from_bytes(std::span<const unsigned char> content, std::string name = "<memory>");

  /// Replaces the file all at once.
  void write(const std::filesystem::path& path) const;

  [[nodiscard]] ImageKind kind() const;
  [[nodiscard]] const std::string& name() const;

  /// What write() saves: for PTX, the cleaned text, without a NUL.
  [[nodiscard]] std::string_view content() const;

  /// The target of PTX or a cubin.
  [[nodiscard]] std::optional<Arch> target() const;

  /// The `.version` of PTX.
  [[nodiscard]] std::optional<Version> isa_version() const;

  /// The kernels and variables of PTX or a cubin. A fatbin's are known only once it is loaded.
  [[nodiscard]] const std::vector<Signature>& kernels() const;
  [[nodiscard]] const std::vector<GlobalVariable>& variables() const;

  /// The symbols that must be linked in before the image can load.
  [[nodiscard]] const std::vector<std::string>& undefined() const;

  /// The symbol that the compiler gave each of CompileOptions::names.
  [[nodiscard]] const std::map<std::string, std::string>& lowered_names() const;

  /// The kernel that `name` means, as Module::function() would find it.
  [[nodiscard]] const Signature& kernel(std::string_view name) const;

  /// All that PTX declares; null for other kinds.
  [[nodiscard]] const ptx::Outline* outline() const;

 private:
  friend detail::Access;
  explicit Image(std::shared_ptr<const detail::ImageState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::ImageState> state_;
};

}  // namespace ptxrt

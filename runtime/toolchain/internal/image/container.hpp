// What an Image holds if it is a fatbin or a host file.
#pragma once

#include <map>
#include <memory>

#include "container/container.hpp"
#include "ptxrt/image.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

using container::Fatbin;

class Container {
 public:
  /// The symbols of all images.
  struct Catalogue {
    std::vector<Signature> kernels;
    std::vector<GlobalVariable> variables;
    std::map<std::string, std::vector<std::size_t>> fatbins_of_kernel;  ///< Indexes of fatbins().
  };

  /// A whole file. `in_memory` is its content, unless it stays on disk.
  Container(container::Bytes bytes, std::optional<std::string_view> in_memory);

  /// Some fatbins of a file.
  Container(const Container& file, std::vector<Fatbin> fatbins);

  [[nodiscard]] const container::Bytes& bytes() const { return bytes_; }
  [[nodiscard]] const std::vector<Fatbin>& fatbins() const { return fatbins_; }

  /// The file's bytes; for some fatbins of a file, those fatbins end to end.
  [[nodiscard]] std::string_view content() const;

  [[nodiscard]] const Catalogue& catalogue() const;

  [[nodiscard]] Image extract(const Fatbin& fatbin, const container::Entry& entry) const;

 private:
  container::Bytes bytes_;
  std::vector<Fatbin> fatbins_;
  std::vector<container::Extent> extents_;  ///< What content() is made of.
  std::optional<std::string_view> in_memory_;

  mutable support::Mutex mutex_;
  mutable std::optional<std::string> content_;
  mutable std::optional<Catalogue> catalogue_;
};

/// The container behind an image; null for PTX, a cubin or LTO-IR.
const Container* container_of(const Image& image);

/// An Image of kind fatbin that holds some fatbins of a container.
Image part_of(const Container& file, std::vector<Fatbin> fatbins);

}  // namespace ptxrt::detail

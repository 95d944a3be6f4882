#pragma once

#include "arrays/array.hpp"

namespace ptxrt::python {

/// Device copies of host arrays. Arrays that overlap share a copy, so a kernel sees them alias as
/// they do on the host.
class Staging {
 public:
  /// The host memory is copied back if any array over it `is_written`.
  void add(const ArrayRef& array, bool is_written);

  /// Allocates and fills the copies. One that lies within a copy of `outer` uses that as it is.
  void upload(const Context& context, const Stream& stream, const Staging* outer);
  void download(const Stream& stream) const;

  /// The copy of a host range; empty if there is none.
  [[nodiscard]] View<std::byte> find(std::uint64_t address, std::size_t bytes) const;

  [[nodiscard]] bool empty() const { return ranges_.empty(); }

 private:
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
    View<std::byte> copy{};

    [[nodiscard]] std::span<std::byte> host() const {
      return {std::bit_cast<std::byte*>(begin), end - begin};
    }
  };

  std::vector<Range> ranges_;  ///< They do not overlap.
  std::vector<Range> written_;
};

}  // namespace ptxrt::python

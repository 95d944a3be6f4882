#pragma once

#include <cstring>

#include "byte_reader.hpp"
#include "container/container.hpp"

namespace ptxrt::container {

/// A bounds-checked range of a file, of which nothing is read until it is asked for.
class Region {
 public:
  Region(const Bytes& bytes, std::string_view format)
      : bytes_(&bytes), extent_{0, bytes.size}, format_(format) {}

  [[nodiscard]] std::size_t size() const { return extent_.size; }
  [[nodiscard]] Extent extent() const { return extent_; }

  [[nodiscard]] Region part(std::size_t offset, std::size_t size) const {
    require_range(bytes_->file, format_, offset, size, extent_.size);
    Region inner = *this;
    inner.extent_ = {extent_.offset + offset, size};
    return inner;
  }

  [[nodiscard]] std::string read() const { return bytes_->read(extent_.offset, extent_.size); }

  /// Up to `count` bytes from `offset` on.
  [[nodiscard]] std::string peek(std::size_t offset, std::size_t count) const {
    return part(offset, std::min(count, size() - std::min(offset, size()))).read();
  }

  template <class T>
  [[nodiscard]] T get(std::size_t offset) const {
    T value;
    std::memcpy(&value, part(offset, sizeof value).read().data(), sizeof value);
    return value;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw_damaged(bytes_->file, format_, cause);
  }

 private:
  const Bytes* bytes_;
  Extent extent_;
  std::string_view format_;
};

/// Appends the fatbins that follow each other from the start of `region`, and returns the offset of
/// the first byte that is neither a fatbin's nor padding.
std::size_t read_fatbins(const Region& region, const std::string& member,
                         std::vector<Fatbin>& fatbins);

}  // namespace ptxrt::container

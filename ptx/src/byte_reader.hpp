#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt {

[[noreturn]] inline void throw_damaged(const std::string& file, std::string_view format,
                                       std::string_view cause) {
  throw InputError(file, 0, support::format("the {} is cut short or damaged: {}", format, cause));
}

/// Throws unless `size` bytes from `offset` lie within `available` bytes.
inline void require_range(const std::string& file, std::string_view format, std::size_t offset,
                          std::size_t size, std::size_t available) {
  if (offset <= available && size <= available - offset) return;
  throw_damaged(
      file, format,
      support::format("it refers to {} bytes at offset {}, of only {}", size, offset, available));
}

/// Bounds-checked reading of a binary file, or of a part of one.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, const std::string& file, std::string_view format)
      : bytes_(bytes), file_(&file), format_(format) {}

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::string_view text() const { return bytes_; }

  [[nodiscard]] ByteReader part(std::size_t offset, std::size_t size) const {
    require_range(*file_, format_, offset, size, bytes_.size());
    return {bytes_.substr(offset, size), *file_, format_};
  }

  template <class T>
  [[nodiscard]] T get(std::size_t offset) const {
    T value;
    std::memcpy(&value, part(offset, sizeof value).bytes_.data(), sizeof value);
    return value;
  }

  [[nodiscard]] std::string_view c_string(std::size_t offset) const {
    const auto end = bytes_.find('\0', offset);
    if (end == std::string_view::npos) fail("a name runs past the end of its table");
    return bytes_.substr(offset, end - offset);
  }

  [[noreturn]] void fail(std::string_view cause) const { throw_damaged(*file_, format_, cause); }

 private:
  std::string_view bytes_;
  const std::string* file_;
  std::string_view format_;
};

}  // namespace ptxrt

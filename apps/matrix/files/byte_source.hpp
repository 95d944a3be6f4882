#pragma once

#include "support/files.hpp"

namespace ptxrt::matrix {

/// The bytes that a format's reader consumes: those of a file, or what was decompressed or decoded
/// from one into memory.
class ByteSource {
 public:
  explicit ByteSource(support::InputFile file) : file_(std::move(file)) {}
  explicit ByteSource(std::string bytes) : bytes_(std::move(bytes)) {}

  /// Reads up to the size of `buffer`, and returns the number of bytes read.
  std::size_t read(std::span<char> buffer) {
    if (file_) return file_->read(buffer);
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size(), position_);
    position_ += count;
    return count;
  }

  /// Appends all that is left to `bytes`. Gives up, and returns false, past `limit_bytes`.
  bool append_rest(std::string& bytes, std::size_t limit_bytes) {
    constexpr std::size_t chunk_bytes = std::size_t{1} << 17U;
    if (size().value_or(0) > limit_bytes) return false;
    bytes.reserve(size().value_or(0) + chunk_bytes);
    for (std::size_t count = chunk_bytes; count == chunk_bytes && bytes.size() <= limit_bytes;) {
      const std::size_t before = bytes.size();
      bytes.resize(before + chunk_bytes);
      count = read(std::span(bytes).subspan(before));
      bytes.resize(before + count);
    }
    return bytes.size() <= limit_bytes;
  }

  /// The total size in bytes; nullopt for a pipe.
  [[nodiscard]] std::optional<std::size_t> size() const {
    return file_ ? file_->size() : bytes_.size();
  }

 private:
  std::optional<support::InputFile> file_;
  std::string bytes_;
  std::size_t position_ = 0;
};

}  // namespace ptxrt::matrix

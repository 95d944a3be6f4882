#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "support/descriptor.hpp"

namespace ptxrt::support {

/// An open regular file, of which any thread can read any part. Unlike a mapping, it takes no
/// memory, and a file that is overwritten meanwhile gives an InputError instead of a signal.
class RandomAccessFile {
 public:
  explicit RandomAccessFile(std::filesystem::path path);

  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(opened_.st_size); }
  [[nodiscard]] std::string read(std::size_t offset, std::size_t count) const;

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  Descriptor descriptor_;
  struct stat opened_ {};
};

}  // namespace ptxrt::support

#pragma once

#include <chrono>
#include <filesystem>

#include "support/descriptor.hpp"

namespace ptxrt::support {

/// Keeps other threads and processes waiting while it lives. The system lets go of it when its
/// process dies, however that happens. It only saves work, so where it cannot be had, or a stopped
/// process keeps it beyond `patience`, the caller goes ahead without.
class FileLock {
 public:
  FileLock(std::filesystem::path path, std::chrono::milliseconds patience);
  FileLock(const FileLock&) = delete;
  FileLock(FileLock&&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  FileLock& operator=(FileLock&&) = delete;
  ~FileLock();

 private:
  std::filesystem::path path_;
  Descriptor held_{-1};
};

}  // namespace ptxrt::support

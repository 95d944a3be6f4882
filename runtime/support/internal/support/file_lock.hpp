#pragma once

#include <chrono>
#include <filesystem>

#include "support/descriptor.hpp"

namespace ptxrt::support {

/// An advisory lock between threads and processes, which the system releases if its process dies.
/// It only saves duplicate work. So if the lock cannot be made, or is not free within `timeout`,
/// the caller goes ahead without it.
class FileLock {
 public:
  FileLock(std::filesystem::path path, std::chrono::milliseconds timeout);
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

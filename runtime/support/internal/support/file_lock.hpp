#pragma once

#include <chrono>
#include <filesystem>

namespace ptxrt::cache {

/// An open file, closed with this. Negative if the opening failed.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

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

}  // namespace ptxrt::cache

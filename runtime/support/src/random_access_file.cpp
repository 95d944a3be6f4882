#include "support/random_access_file.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>

#include "ptxrt/error.hpp"

namespace ptxrt::support {

RandomAccessFile::RandomAccessFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &opened_) != 0) fail();
}

std::string RandomAccessFile::read(std::size_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  std::size_t filled = 0;
  while (filled < count) {
    const ssize_t got = pread(descriptor_.get(), bytes.data() + filled, count - filled,
                              static_cast<off_t>(offset + filled));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail();
    if (got > 0) filled += got;
  }
  struct stat now {};
  if (fstat(descriptor_.get(), &now) != 0) fail();
  if (filled < count || now.st_mtim.tv_sec != opened_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != opened_.st_mtim.tv_nsec) {
    throw InputError(path_.string(), 0, "the file has changed since it was opened");
  }
  return bytes;
}

void RandomAccessFile::fail() const {
  throw InputError(path_.string(), 0, "cannot read: " + std::generic_category().message(errno));
}

}  // namespace ptxrt::support

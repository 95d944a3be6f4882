#include "support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <thread>
#include <utility>

namespace ptxrt::support {
namespace {

bool is_still_named(const Descriptor& file, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

FileLock::FileLock(std::filesystem::path path, std::chrono::milliseconds timeout)
    : path_(std::move(path)) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + timeout;
  for (auto pause = 200us; steady_clock::now() < deadline; pause = std::min(2 * pause, 10'000us)) {
    Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (file.get() < 0) return;
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) return;
      std::this_thread::sleep_for(pause);
    } else if (is_still_named(file, path_)) {  // The last holder may have removed it.
      held_ = std::move(file);
      return;
    }
  }
}

FileLock::~FileLock() {
  if (held_.get() >= 0) unlink(path_.c_str());
}

}  // namespace ptxrt::support

#include "support/memory_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "ptxrt/error.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt::support {
namespace {

[[noreturn]] void fail_to_make_memory_file(std::string_view cause) {
  throw Error(ErrorKind::no_compiler,
              format("cannot make a temporary file for the compiler: {}", cause));
}

Descriptor create_memory_file() {
  const Descriptor created(memfd_create("ptxrt", MFD_CLOEXEC));
  const int moved =
      created.get() < 0 ? -1 : fcntl(created.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (moved < 0) fail_to_make_memory_file(std::generic_category().message(errno));
  return Descriptor(moved);
}

}  // namespace

MemoryFile::MemoryFile(std::string_view content) : descriptor_(create_memory_file()) {
  if (!is_file(path())) fail_to_make_memory_file("/proc is not mounted");
  for (std::size_t done = 0; done < content.size();) {
    const ssize_t count = pwrite(descriptor(), content.data() + done, content.size() - done,
                                 static_cast<off_t>(done));
    if (count < 0) fail_to_make_memory_file(std::generic_category().message(errno));
    done += count;
  }
}

std::string MemoryFile::path() const { return format("/proc/self/fd/{}", descriptor()); }

std::string MemoryFile::read() const { return read_file(path()); }

}  // namespace ptxrt::support

#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <set>
#include <system_error>

#include "ptxrt/error.hpp"
#include "support/fork.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::support {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_with_errno(const fs::path& path, std::string_view action) {
  const auto cause = std::generic_category().message(errno);
  throw InputError(path.string(), 0, format("cannot {}: {}", action, cause));
}

File open_to_read(const fs::path& path) {
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_with_errno(path, "read");
  return file;
}

/// The open descriptor that a name such as /dev/stdout stands for.
std::optional<int> descriptor_named(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (consume(path, "/dev/fd/") || consume(path, "/proc/self/fd/")) return parse_number<int>(path);
  return std::nullopt;
}

/// Opens a duplicate of a descriptor. Opening it by name would truncate the file behind it.
File open_copy_of(int descriptor) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return nullptr;
  File file(fdopen(copy, "wb"));
  if (!file) close(copy);
  return file;
}

struct Temporaries {
  Mutex mutex;
  std::set<fs::path> paths;
};

/// Never destroyed, since a signal may come while the program exits.
Temporaries& temporaries() {
  return singleton([] { return Temporaries(); });
}

void remove_temporary(const fs::path& path) {
  try {
    const std::lock_guard lock(temporaries().mutex);
    std::error_code ignored;
    fs::remove_all(path, ignored);
    temporaries().paths.erase(path);
  } catch (const Error&) {
    // Only a child that was forked unsafely is refused the lock. Its parent removes the path.
  }
}

}  // namespace

void FileCloser::operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }

InputFile::InputFile(fs::path path)
    : path_(std::move(path)),
      file_(open_to_read(path_)),
      reading_("reading", path_.native(), size().value_or(0)) {}

std::size_t InputFile::read(std::span<char> buffer) {
  const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
  if (std::ferror(file_.get()) != 0) fail_with_errno(path_, "read");
  reading_.advance(count);
  return count;
}

std::optional<std::size_t> InputFile::size() const {
  struct stat status {};
  if (fstat(fileno(file_.get()), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return static_cast<std::size_t>(status.st_size);
}

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path working_folder() {
  std::error_code ignored;
  return fs::current_path(ignored);
}

std::string read_file(const fs::path& path, std::size_t limit_bytes) {
  InputFile file(path);
  std::string bytes;
  std::size_t known = file.size().value_or(0);
  while (known <= limit_bytes) {
    // One byte more than is expected, so that a short read marks the end.
    const std::size_t filled = bytes.size();
    bytes.resize(filled == 0 ? known + 1 : filled + std::min(filled + 4096, limit_bytes));
    const std::size_t wanted = bytes.size() - filled;
    known = filled + file.read(std::span(bytes).subspan(filled));
    if (known - filled < wanted && known <= limit_bytes) {
      bytes.resize(known);
      return bytes;
    }
  }
  throw InputError(path.string(), 0,
                   format("the file is larger than the limit of {}", human_bytes(limit_bytes)));
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  const auto status = fs::status(path_, error);
  const auto descriptor = descriptor_named(path_.native());
  if (descriptor || (fs::exists(status) && !fs::is_regular_file(status))) {
    file_ = descriptor ? open_copy_of(*descriptor) : File(std::fopen(path_.c_str(), "wbe"));
    if (!file_) fail();
    return;
  }
  destination_ = fs::weakly_canonical(path_, error);
  if (error) destination_ = path_;

  const std::lock_guard lock(temporaries().mutex);
  static unsigned serial = 0;
  do {
    temporary_ = destination_.parent_path() / format(".ptxrt-{}-{}.tmp", getpid(), serial++);
    file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  } while (!file_ && errno == EEXIST);
  if (!file_) fail();
  temporaries().paths.insert(temporary_);
  if (fs::exists(status)) fs::permissions(temporary_, status.permissions(), error);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) remove_temporary(temporary_);
}

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fclose(file_.release()) != 0) fail();
  if (temporary_.empty()) return;
  const std::lock_guard lock(temporaries().mutex);
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail();
  temporaries().paths.erase(temporary_);
  temporary_.clear();
}

void OutputFile::fail() const { fail_with_errno(path_, "write"); }

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

TemporaryFolder::TemporaryFolder() {
  const fs::path parent = environment("TMPDIR").value_or("/tmp");
  std::string name = parent / "ptxrt-XXXXXX";
  const std::lock_guard lock(temporaries().mutex);
  if (mkdtemp(name.data()) == nullptr) fail_with_errno(parent, "make a temporary folder");
  path_ = *temporaries().paths.insert(name).first;
}

TemporaryFolder::~TemporaryFolder() { remove_temporary(path_); }

void abandon_temporaries() {
  temporaries().mutex.lock();
  std::error_code ignored;
  for (const fs::path& path : temporaries().paths) fs::remove_all(path, ignored);
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace ptxrt::support

#include "cache/folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "cache/entry.hpp"
#include "ptxrt/image.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cache {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono;

/// This file holds an upper bound on the folder's size, so that most writes need no listing.
constexpr const char* size_file_name = "bytes";

[[noreturn]] void refuse(const fs::path& path, std::string_view action, int cause = errno) {
  throw InputError(
      path, 0, support::format("cannot {}: {}", action, std::generic_category().message(cause)));
}

void make_private_folders(const fs::path& path) {
  if (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) return;
  if (errno != ENOENT || !path.has_relative_path()) refuse(path, "make the folder");
  make_private_folders(path.parent_path());
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) refuse(path, "make the folder");
}

/// The kind in a file name that starts with a key; empty for any other name.
std::string kind_in(const std::string& name) {
  constexpr std::size_t digits = 2 * sizeof(Digest);
  if (name.find_first_not_of("0123456789abcdef") != digits || name[digits] != '.') return {};
  std::string_view rest = std::string_view(name).substr(digits + 1);
  return name.ends_with(".lock") ? "lock" : std::string(support::take_until(rest, '.'));
}

bool is_scratch(const CacheEntry& file) {
  return file.kind == "lock" || file.file.filename().native().starts_with(".ptxrt-");
}

std::vector<CacheEntry> files_in(const fs::path& folder) {
  std::vector<CacheEntry> files;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; at != end; at.increment(error)) {
    struct stat status {};
    if (lstat(at->path().c_str(), &status) != 0) continue;
    const auto used = seconds(status.st_mtim.tv_sec) + nanoseconds(status.st_mtim.tv_nsec);
    files.push_back({.file = at->path(),
                     .bytes = static_cast<std::size_t>(status.st_size),
                     .last_used = system_clock::time_point(used),
                     .kind = kind_in(at->path().filename())});
  }
  std::ranges::sort(files, std::greater(), &CacheEntry::last_used);
  return files;
}

/// Sets a file's time from the precise clock, so that uses in quick succession keep their order.
void mark_as_used(const fs::path& file) {
  std::array<timespec, 2> times{};
  clock_gettime(CLOCK_REALTIME, times.data());
  times[1] = times[0];
  utimensat(AT_FDCWD, file.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

}  // namespace

Folder::Folder(const fs::path& top, Role role) : role_(role) {
  std::error_code no_working_folder;
  path_ = fs::absolute(top, no_working_folder) / "v1";
}

std::optional<std::string> Folder::peek(const std::string& name) const {
  const support::Descriptor file(open((path_ / name).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const bool trusted = role_ == Role::read_only || status.st_uid == geteuid();
  const auto size = static_cast<std::size_t>(status.st_size);
  if (!trusted || (status.st_mode & S_IWOTH) != 0 || size > 2 * Image::max_bytes) return {};

  std::string bytes(size, '\0');
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = ::read(file.get(), bytes.data() + done, size - done);
    if (count <= 0) return std::nullopt;
    done += count;
  }
  return bytes;
}

std::optional<std::string> Folder::read(const std::string& name) const {
  auto bytes = peek(name);
  if (bytes && role_ == Role::writable) mark_as_used(path_ / name);
  return bytes;
}

void Folder::prepare() const {
  make_private_folders(path_);
  struct stat status {};
  if (lstat(path_.c_str(), &status) != 0) refuse(path_, "use the folder");
  if (!S_ISDIR(status.st_mode)) refuse(path_, "use the folder", ENOTDIR);
  if (status.st_uid != geteuid()) throw InputError(path_, 0, "the folder belongs to another user");
  if ((status.st_mode & 077U) != 0 && chmod(path_.c_str(), status.st_mode & 0700U) != 0) {
    refuse(path_, "make the folder private");
  }
}

void Folder::write(const std::string& name, std::string_view bytes, std::size_t max_bytes) const {
  if (bytes.size() > max_bytes) return;
  prepare();
  const fs::path path = path_ / name;
  const support::FileLock lock(path_ / "bytes.lock", seconds(10));
  make_room(bytes.size(), max_bytes);

  // Anything but a plain file in its place is damage, and must not be written through.
  std::error_code ignored;
  if (!fs::is_regular_file(fs::symlink_status(path, ignored))) fs::remove_all(path, ignored);
  support::write_file(path, bytes);
  chmod(path.c_str(), 0600);
  mark_as_used(path);
}

void Folder::make_room(std::size_t bytes, std::size_t max_bytes) const {
  auto used = support::parse_number<std::size_t>(peek(size_file_name).value_or(""));
  if (!used || *used > max_bytes - bytes) {
    // Eviction frees a tenth of the limit, so that a full cache is not listed at every write.
    const std::size_t spare = used ? max_bytes / 10 : 0;
    used = evict_down_to(max_bytes - std::max(bytes, spare));
  }
  // The size is written before the entry, so that a crash in between leaves an upper bound.
  support::write_file(path_ / size_file_name, std::to_string(*used + bytes));
  chmod((path_ / size_file_name).c_str(), 0600);
}

std::size_t Folder::evict_down_to(std::size_t bytes) const {
  std::size_t kept = 0;
  bool full = false;
  std::error_code ignored;
  for (const CacheEntry& file : files_in(path_)) {
    if (is_scratch(file)) {
      if (file.last_used < system_clock::now() - hours(1)) fs::remove(file.file, ignored);
    } else if (!file.kind.empty()) {
      full = full || kept + file.bytes > bytes;
      // A compiler's description is tiny, and every entry that it made needs it.
      if (!full || file.kind == compiler_kind || !fs::remove(file.file, ignored))
        kept += file.bytes;
    }
  }
  return kept;
}

std::vector<CacheEntry> Folder::list() const {
  auto files = files_in(path_);
  std::erase_if(files, [](const CacheEntry& file) {
    return file.kind.empty() || file.kind == compiler_kind || is_scratch(file);
  });
  for (auto& file : files) file.read_only = role_ == Role::read_only;
  return files;
}

void Folder::clear() const {
  const support::FileLock lock(path_ / "bytes.lock", seconds(10));
  for (const CacheEntry& file : files_in(path_)) {
    if (file.kind.empty() && !is_scratch(file) && file.file.filename() != size_file_name) continue;
    std::error_code error;
    fs::remove_all(file.file, error);
    if (error) refuse(file.file, "remove", error.value());
  }
}

}  // namespace ptxrt::cache

#include "cache/dependencies.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace ptxrt::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t second_ns = 1'000'000'000;

std::int64_t to_ns(const timespec& time) { return time.tv_sec * second_ns + time.tv_nsec; }

std::int64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return to_ns(time);
}

/// The stamp of a regular file, or of a folder if `path` ends in a slash. Nothing if it is absent.
std::optional<FileStamp> stamp_of(const std::string& path, int from = AT_FDCWD) {
  struct stat status {};
  if (fstatat(from, path.c_str(), &status, 0) != 0) return std::nullopt;
  if (!path.ends_with('/') && !S_ISREG(status.st_mode)) return std::nullopt;
  return FileStamp{status.st_ino, static_cast<std::uint64_t>(status.st_size), to_ns(status.st_mtim),
                   to_ns(status.st_ctim)};
}

/// Stamps files relative to their folder, which it keeps open for the next file. In a sandbox,
/// resolving each whole path would be most of a cache hit's time.
class Stamper {
 public:
  std::optional<FileStamp> operator()(const std::string& path) {
    const std::size_t name = path.rfind('/') + 1;
    if (name == 0) return stamp_of(path);
    if (path.compare(0, name, folder_) != 0) {
      folder_ = path.substr(0, name);
      opened_ = support::Descriptor(open(folder_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    }
    return stamp_of(path.substr(name), opened_.get());
  }

 private:
  std::string folder_;
  support::Descriptor opened_{-1};
};

std::optional<Digest> content_of(const std::string& path) {
  try {
    return Digest::of(support::read_file(path));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// The deepest folder that exists on the way to `path`, and the name that it lacks.
std::pair<std::string, std::string> first_missing(const fs::path& path) {
  std::string folder = path.is_absolute() ? "/" : "./";
  for (const auto& part : path.relative_path().parent_path()) {
    const std::string name = part.native() + "/";
    if (!stamp_of(folder + name)) return {folder, name};
    folder += name;
  }
  return {folder, path.filename()};
}

}  // namespace

bool Dependencies::is_up_to_date() const {
  Stamper stamper;
  const auto is_the_same = [&stamper](const FileDependency& file) {
    const auto stamp = stamper(file.path);
    return stamp && (*stamp == file.stamp || content_of(file.path) == file.content);
  };
  const auto still_missing = [](const auto& folder_and_missing) {
    const std::string& folder = folder_and_missing.first;
    const MissingPaths& known = folder_and_missing.second;
    const auto exists = [&](const std::string& name) { return stamp_of(folder + name); };
    return (known.stamp && stamp_of(folder) == known.stamp) ||
           std::none_of(known.names.begin(), known.names.end(), exists);
  };
  return std::ranges::all_of(files, is_the_same) && std::ranges::all_of(missing, still_missing);
}

Checkpoint::Checkpoint() : time_ns_(read_clock(CLOCK_REALTIME)) {
  // The loop is bounded in case the clock is set back meanwhile.
  for (int i = 0; i < 100 && read_clock(CLOCK_REALTIME_COARSE) <= time_ns_; ++i) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

bool Checkpoint::is_after(const FileStamp& stamp) const {
  // Some file systems count in whole seconds, and FAT in pairs of them.
  const std::int64_t grain = stamp.changed_ns % second_ns == 0 ? 2 * second_ns : 0;
  return stamp.changed_ns + grain <= time_ns_;
}

std::optional<Dependencies> Checkpoint::record(const std::set<fs::path>& paths) const {
  Dependencies found;
  for (const auto& path : paths) {
    if (!stamp_of(path)) {
      auto [folder, name] = first_missing(path);
      auto& names = found.missing[folder].names;
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
      continue;
    }
    // The content is read before the stamp, so that the stamp shows any change during the read.
    const auto content = content_of(path);
    const auto stamp = stamp_of(path);
    if (!content || !stamp || !is_after(*stamp)) return std::nullopt;
    found.files.push_back({path, *stamp, *content});
  }
  std::ranges::stable_sort(found.files, {},
                           [](const FileDependency& f) { return fs::path(f.path).parent_path(); });
  for (auto& [folder, known] : found.missing) {
    const auto stamp = stamp_of(folder);
    if (stamp && is_after(*stamp)) known.stamp = stamp;
  }
  return found;
}

}  // namespace ptxrt::cache

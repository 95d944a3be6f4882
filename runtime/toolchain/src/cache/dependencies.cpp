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

/// Of the folder, if the path ends in a slash, and else of the regular file.
std::optional<Stamp> stamp_of(const std::string& path, int from = AT_FDCWD) {
  struct stat status {};
  if (fstatat(from, path.c_str(), &status, 0) != 0) return std::nullopt;
  if (!path.ends_with('/') && !S_ISREG(status.st_mode)) return std::nullopt;
  return Stamp{status.st_ino, static_cast<std::uint64_t>(status.st_size), to_ns(status.st_mtim),
               to_ns(status.st_ctim)};
}

/// Stamps files by way of their folder, which it keeps open while the next one is in it too. In a
/// sandbox, walking each whole path would be most of a hit's time.
class Stamper {
 public:
  std::optional<Stamp> operator()(const std::string& path) {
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
std::pair<std::string, std::string> first_gap(const fs::path& path) {
  std::string folder = path.is_absolute() ? "/" : "./";
  for (const auto& part : path.relative_path().parent_path()) {
    const std::string name = part.native() + "/";
    if (!stamp_of(folder + name)) return {folder, name};
    folder += name;
  }
  return {folder, path.filename()};
}

}  // namespace

bool Dependencies::still_hold() const {
  Stamper stamper;
  const auto is_the_same = [&stamper](const KnownFile& file) {
    const auto stamp = stamper(file.path);
    return stamp && (*stamp == file.stamp || content_of(file.path) == file.content);
  };
  const auto are_open = [](const auto& folder_and_gaps) {
    const std::string& folder = folder_and_gaps.first;
    const Gaps& known = folder_and_gaps.second;
    const auto is_filled = [&](const std::string& name) { return stamp_of(folder + name); };
    return (known.stamp && stamp_of(folder) == known.stamp) ||
           std::none_of(known.names.begin(), known.names.end(), is_filled);
  };
  return std::ranges::all_of(files, is_the_same) && std::ranges::all_of(gaps, are_open);
}

Checkpoint::Checkpoint() : time_ns_(read_clock(CLOCK_REALTIME)) {
  // The limit is for a clock that is set back meanwhile.
  for (int i = 0; i < 100 && read_clock(CLOCK_REALTIME_COARSE) <= time_ns_; ++i) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

bool Checkpoint::is_after(const Stamp& stamp) const {
  // Some file systems count in whole seconds, and FAT in pairs of them.
  const std::int64_t grain = stamp.changed_ns % second_ns == 0 ? 2 * second_ns : 0;
  return stamp.changed_ns + grain <= time_ns_;
}

std::optional<Dependencies> Checkpoint::record(const std::set<fs::path>& paths) const {
  Dependencies found;
  for (const auto& path : paths) {
    if (!stamp_of(path)) {
      auto [folder, name] = first_gap(path);
      auto& names = found.gaps[folder].names;
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
      continue;
    }
    // In this order, so that the stamp vouches for the content.
    const auto content = content_of(path);
    const auto stamp = stamp_of(path);
    if (!content || !stamp || !is_after(*stamp)) return std::nullopt;
    found.files.push_back({path, *stamp, *content});
  }
  std::ranges::stable_sort(found.files, {},
                           [](const KnownFile& f) { return fs::path(f.path).parent_path(); });
  for (auto& [folder, known] : found.gaps) {
    const auto stamp = stamp_of(folder);
    if (stamp && is_after(*stamp)) known.stamp = stamp;
  }
  return found;
}

}  // namespace ptxrt::cache

// The state of the file system that a result was made from.
#pragma once

#include <set>

#include "cache/digest.hpp"

namespace ptxrt::cache {

/// A file's or a folder's identity and times. While it is unchanged, so is the content.
struct FileStamp {
  std::uint64_t inode = 0;
  std::uint64_t bytes = 0;
  std::int64_t modified_ns = 0;
  std::int64_t changed_ns = 0;  ///< The ctime, which no program can set back.

  bool operator==(const FileStamp&) const = default;
};

struct FileDependency {
  std::string path;
  FileStamp stamp;
  Digest content;
};

/// Names that must stay absent from a folder, or they would shadow a header that was read. A name
/// that ends in a slash is a subfolder's.
struct MissingPaths {
  std::optional<FileStamp> stamp;
  std::vector<std::string> names;
};

/// The files that a compile read, and the paths that it searched in vain. Paths stay as the
/// compiler saw them, so a relative one follows the working folder.
struct Dependencies {
  std::vector<FileDependency> files{};
  std::map<std::string, MissingPaths> missing{};

  /// Whether nothing has changed. Costs one stat() for each file and folder, and more only where a
  /// stamp differs.
  [[nodiscard]] bool is_up_to_date() const;
};

auto fields(Is<FileStamp> auto& s) {
  return std::tie(s.inode, s.bytes, s.modified_ns, s.changed_ns);
}
auto fields(Is<FileDependency> auto& file) { return std::tie(file.path, file.stamp, file.content); }
auto fields(Is<MissingPaths> auto& missing) { return std::tie(missing.stamp, missing.names); }
auto fields(Is<Dependencies> auto& all) { return std::tie(all.files, all.missing); }

/// A moment before a compiler starts. Whatever changes after it has a later stamp.
class Checkpoint {
 public:
  /// Waits for the clock that stamps files to tick, which takes a few milliseconds at most.
  Checkpoint();

  /// Records the file, or its absence, at each of `paths`. Returns nothing if a file may have
  /// changed since the checkpoint, because then there is no telling what the compiler read.
  [[nodiscard]] std::optional<Dependencies> record(
      const std::set<std::filesystem::path>& paths) const;

 private:
  [[nodiscard]] bool is_after(const FileStamp& stamp) const;

  std::int64_t time_ns_;
};

}  // namespace ptxrt::cache

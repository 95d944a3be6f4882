// The state of the file system that a result was made from.
#pragma once

#include <set>

#include "cache/digest.hpp"

namespace ptxrt::cache {

/// While this stays the same, so does a file's content or a folder's list of names.
struct Stamp {
  std::uint64_t inode = 0;
  std::uint64_t bytes = 0;
  std::int64_t modified_ns = 0;
  std::int64_t changed_ns = 0;  ///< Which no program can set back.

  bool operator==(const Stamp&) const = default;
};

struct KnownFile {
  std::string path;
  Stamp stamp;
  Digest content;
};

/// Names that a folder must go on lacking. One that ends in a slash is a folder's.
struct Gaps {
  std::optional<Stamp> stamp;
  std::vector<std::string> names;
};

/// Paths stay as the compiler saw them, so a relative one follows the working folder.
struct Dependencies {
  std::vector<KnownFile> files{};
  std::map<std::string, Gaps> gaps{};

  /// Costs one stat() for each file and folder, and more only where a stamp differs.
  [[nodiscard]] bool still_hold() const;
};

auto fields(Is<Stamp> auto& s) { return std::tie(s.inode, s.bytes, s.modified_ns, s.changed_ns); }
auto fields(Is<KnownFile> auto& file) { return std::tie(file.path, file.stamp, file.content); }
auto fields(Is<Gaps> auto& gaps) { return std::tie(gaps.stamp, gaps.names); }
auto fields(Is<Dependencies> auto& all) { return std::tie(all.files, all.gaps); }

/// A moment before a compiler starts. Whatever changes after it has a later stamp.
class Checkpoint {
 public:
  /// Waits for the clock that stamps files to tick, which takes a few milliseconds at most.
  Checkpoint();

  /// What is at each of `paths` now: a file, or none. Nothing if one of the files may have changed
  /// since the checkpoint, when there is no telling what the compiler saw.
  [[nodiscard]] std::optional<Dependencies> record(
      const std::set<std::filesystem::path>& paths) const;

 private:
  [[nodiscard]] bool is_after(const Stamp& stamp) const;

  std::int64_t time_ns_;
};

}  // namespace ptxrt::cache

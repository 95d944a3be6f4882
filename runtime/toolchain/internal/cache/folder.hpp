// A cache's files on disk, as bytes. All are in one subfolder, named after the format's version.
#pragma once

#include <optional>

#include "ptxrt/cache.hpp"

namespace ptxrt::cache {

class Folder {
 public:
  enum class Role { writable, read_only };

  Folder(const std::filesystem::path& top, Role role);

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  /// A file's content; nothing if it is missing, or if another user could have written it.
  [[nodiscard]] std::optional<std::string> peek(const std::string& name) const;

  /// As peek(). In a writable folder it also marks the file as used, which delays its eviction.
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;

  /// Makes the folder and keeps it private. Throws an InputError if that cannot be done.
  void prepare() const;

  /// Publishes a file all at once, after making room within `max_bytes`. Throws an InputError.
  void write(const std::string& name, std::string_view bytes, std::size_t max_bytes) const;

  /// The entries, most recently used first. Only `file`, `bytes`, `last_used`, `read_only` and
  /// `kind` are set.
  [[nodiscard]] std::vector<CacheEntry> list() const;

  void clear() const;

 private:
  void make_room(std::size_t bytes, std::size_t max_bytes) const;
  [[nodiscard]] std::size_t evict_down_to(std::size_t bytes) const;

  std::filesystem::path path_;
  Role role_;
};

}  // namespace ptxrt::cache

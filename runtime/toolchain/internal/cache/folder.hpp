// A cache's files, as bytes. They are all in one subfolder that is named after the format.
#pragma once

#include <optional>

#include "ptxrt/cache.hpp"

namespace ptxrt::cache {

class Folder {
 public:
  enum class Role { own, root };

  Folder(const std::filesystem::path& top, Role role);

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  /// Nothing if it is missing or someone else could have written it.
  [[nodiscard]] std::optional<std::string> peek(const std::string& name) const;

  /// The same, and in the own folder it counts as a use.
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;

  /// Makes the folder and keeps it private. Throws an InputError if that cannot be done.
  void prepare() const;

  /// Publishes a file all at once, after making room within `max_bytes`. Throws an InputError.
  void write(const std::string& name, std::string_view bytes, std::size_t max_bytes) const;

  /// With `file`, `bytes`, `last_used`, `read_only` and `kind` set; most recently used first.
  [[nodiscard]] std::vector<CacheEntry> list() const;

  void clear() const;

 private:
  void make_room(std::size_t bytes, std::size_t max_bytes) const;
  [[nodiscard]] std::size_t evict_down_to(std::size_t bytes) const;

  std::filesystem::path path_;
  Role role_;
};

}  // namespace ptxrt::cache

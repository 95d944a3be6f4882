// The compilation cache. docs/cache.md has its key, its guarantees and its format.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "ptxrt/arch.hpp"
#include "ptxrt/native.hpp"

namespace ptxrt {

namespace cache {
class Store;
}

struct CacheOptions {
  /// The folder that keeps compiled code between runs. If empty, nothing is written to disk.
  std::filesystem::path folder{};

  /// Read-only caches that were warmed ahead of time. They are searched after `folder`.
  std::vector<std::filesystem::path> roots{};

  /// The size limits on disk and in memory. Past a limit, the least recently used entries are
  /// evicted.
  std::size_t max_bytes = std::size_t{1} << 30U;
  std::size_t max_memory_bytes = std::size_t{256} << 20U;

  /// The options that PTXRT_CACHE, PTXRT_CACHE_DIR, PTXRT_CACHE_ROOTS and PTXRT_CACHE_SIZE give.
  static CacheOptions from_environment();
};

/// One file of the cache on disk.
struct CacheEntry {
  std::filesystem::path file{};
  std::size_t bytes = 0;
  std::chrono::system_clock::time_point last_used{};
  bool read_only = false;  ///< True for an entry in one of CacheOptions::roots.
  std::string kind{};      ///< "compile", "assemble", "link", "jit", "source" or "damaged".
  std::string name{};      ///< The name of the source or the image.
  Arch arch{};
  double compile_ms = 0;  ///< The time of the compile that made the entry.
};

struct CacheStats {
  std::size_t entries = 0;  ///< The number of entries in CacheOptions::folder.
  std::size_t bytes = 0;    ///< The total size of the entries in CacheOptions::folder.
  std::size_t hits = 0;     ///< Hits of this Cache and its copies, in this process.
  std::size_t misses = 0;
};

/// A cache of compiled code and its reports, in memory and on disk. Copies refer to the same cache,
/// which any number of threads and processes may use. A disk error is logged once as a warning, and
/// does not fail the compile.
class Cache {
 public:
  explicit Cache(CacheOptions options);

  /// A cache that never touches the disk.
  static Cache in_memory() { return Cache(CacheOptions{}); }

  /// A cache that keeps nothing, so that every look-up misses.
  static Cache none() { return Cache({.max_memory_bytes = 0}); }

  [[nodiscard]] const CacheOptions& options() const;
  [[nodiscard]] CacheStats stats() const;

  /// The entries of the folder and of the roots, most recently used first.
  [[nodiscard]] std::vector<CacheEntry> list() const;

  /// Empties the cache in memory and in its folder. Throws an InputError if a file cannot be
  /// removed.
  void clear() const;

 private:
  friend detail::Access;
  std::shared_ptr<cache::Store> state_;
};

/// The cache that a call uses unless its options name another. It starts with
/// CacheOptions::from_environment().
Cache default_cache();
void set_default_cache(Cache cache);

}  // namespace ptxrt

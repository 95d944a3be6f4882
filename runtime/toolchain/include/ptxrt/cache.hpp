// What ptxrt has compiled before. docs/cache.md has the key, the guarantees and the format.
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
  /// Where results are kept between runs. With none, nothing is written to disk.
  std::filesystem::path folder{};

  /// The folders of caches that were warmed ahead of time. They are read, and never changed.
  std::vector<std::filesystem::path> roots{};

  /// Beyond these, the entries that were used longest ago are dropped.
  std::size_t max_bytes = std::size_t{1} << 30U;
  std::size_t max_memory_bytes = std::size_t{256} << 20U;

  /// As PTXRT_CACHE, PTXRT_CACHE_DIR, PTXRT_CACHE_ROOTS and PTXRT_CACHE_SIZE say.
  static CacheOptions from_environment();
};

/// One result on disk.
struct CacheEntry {
  std::filesystem::path file{};
  std::size_t bytes = 0;
  std::chrono::system_clock::time_point last_used{};
  bool read_only = false;  ///< In one of the roots.
  std::string kind{};      ///< "compile", "assemble", "link", "jit", "source" or "damaged".
  std::string name{};
  Arch arch{};
  double compile_ms = 0;
};

struct CacheStats {
  std::size_t entries = 0;  ///< In the folder.
  std::size_t bytes = 0;
  std::size_t hits = 0;  ///< Of this Cache and its copies, in this process.
  std::size_t misses = 0;
};

/// Compiled code and its reports, in memory and on disk. Copies refer to the same cache, and any
/// number of threads and processes may use it. Trouble with the disk costs one warning in the log.
class Cache {
 public:
  explicit Cache(CacheOptions options);

  /// One that never touches the disk.
  static Cache in_memory() { return Cache(CacheOptions{}); }

  /// One that keeps nothing.
  static Cache none() { return Cache({.max_memory_bytes = 0}); }

  [[nodiscard]] const CacheOptions& options() const;
  [[nodiscard]] CacheStats stats() const;

  /// The entries of the folder and of the roots, most recently used first.
  [[nodiscard]] std::vector<CacheEntry> list() const;

  /// Forgets what is in memory and removes ptxrt's files from the folder, or throws an InputError.
  void clear() const;

 private:
  friend detail::Access;
  std::shared_ptr<cache::Store> state_;
};

/// The cache of every call that is given none. It starts as the environment says.
Cache default_cache();
void set_default_cache(Cache cache);

}  // namespace ptxrt

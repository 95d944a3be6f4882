// The implementation of a Cache. It searches memory, the writable folder, and then the roots.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>

#include "cache/entry.hpp"
#include "cache/folder.hpp"
#include "support/access.hpp"
#include "support/fork.hpp"

namespace ptxrt::cache {

class Store {
 public:
  using Found = std::shared_ptr<const Entry>;

  /// Does the work after a miss, and returns the entry to store, or nothing to store none.
  using Make = std::function<std::optional<Entry>()>;

  explicit Store(CacheOptions options);

  /// The entry for `key` if its dependencies are up to date; otherwise null.
  Found find(const Key& key);
  void put(const Key& key, Entry entry);

  /// Returns the entry on a hit. On a miss, or with `force`, calls `make` and returns null. Other
  /// threads and processes that want the same key wait meanwhile.
  Found find_or_make(const Key& key, const Make& make, bool force = false);

  /// Keeps a copy of a source for debuggers and returns its path, if there is a folder.
  std::optional<std::filesystem::path> save_source(const std::string& name, std::string_view text);

  [[nodiscard]] const CacheOptions& options() const { return options_; }
  [[nodiscard]] CacheStats stats() const;
  [[nodiscard]] std::vector<CacheEntry> list() const;
  void clear();

 private:
  class KeyLock;

  struct MemoryEntry {
    std::string name;
    Found entry;
  };

  Found find_in_memory(const std::string& name);
  void add_to_memory(const std::string& name, Found entry);
  void evict_from_memory(const std::string& name);

  /// Runs `action` on the writable folder, and returns whether it worked. Logs the first failure.
  bool on_disk(const std::function<void(const Folder&)>& action);

  const CacheOptions options_;
  std::vector<Folder> folders_;  ///< The writable folder, if any, and then the roots.
  std::atomic<std::size_t> hits_ = 0;
  std::atomic<std::size_t> misses_ = 0;
  std::atomic<bool> warned_ = false;

  support::Mutex mutex_;
  std::list<MemoryEntry> lru_;  ///< Most recently used first.
  std::map<std::string, std::list<MemoryEntry>::iterator> in_memory_;
  std::size_t memory_bytes_ = 0;
  std::set<std::string> locked_keys_;
  std::condition_variable_any key_unlocked_;
};

inline Store& store_of(const Cache& cache) { return *detail::Access::state(cache); }

}  // namespace ptxrt::cache

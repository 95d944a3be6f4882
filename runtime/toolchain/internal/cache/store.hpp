// What is behind a Cache: memory, the own folder and the roots, asked in that order.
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

  /// What to keep of some work; nothing if it must not be kept.
  using Make = std::function<std::optional<Entry>()>;

  explicit Store(CacheOptions options);

  /// An entry whose dependencies still hold, or null.
  Found find(const Key& key);
  void put(const Key& key, Entry entry);

  /// The entry; or null, having called `make` while all others who want the same key wait.
  /// `anew` calls it in any case.
  Found find_or_make(const Key& key, const Make& make, bool anew = false);

  /// Keeps a copy of a source for debuggers and returns its path, if there is a folder.
  std::optional<std::filesystem::path> save_source(const std::string& name, std::string_view text);

  [[nodiscard]] const CacheOptions& options() const { return options_; }
  [[nodiscard]] CacheStats stats() const;
  [[nodiscard]] std::vector<CacheEntry> list() const;
  void clear();

 private:
  class Turn;

  struct Remembered {
    std::string name;
    Found entry;
  };

  Found recall(const std::string& name);
  void remember(const std::string& name, Found entry);
  void forget(const std::string& name);

  /// Whether `action` on the own folder worked. The first failure is logged.
  bool on_disk(const std::function<void(const Folder&)>& action);

  const CacheOptions options_;
  std::vector<Folder> folders_;  ///< The own one first, if there is one.
  std::atomic<std::size_t> hits_ = 0;
  std::atomic<std::size_t> misses_ = 0;
  std::atomic<bool> warned_ = false;

  support::Mutex mutex_;
  std::list<Remembered> recent_;  ///< Most recently used first.
  std::map<std::string, std::list<Remembered>::iterator> remembered_;
  std::size_t memory_bytes_ = 0;
  std::set<std::string> being_made_;
  std::condition_variable_any made_;
};

inline Store& store_of(const Cache& cache) { return *detail::Access::state(cache); }

}  // namespace ptxrt::cache

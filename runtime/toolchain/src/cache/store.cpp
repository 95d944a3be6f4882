#include "cache/store.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/logging.hpp"

namespace ptxrt::cache {
namespace {

std::size_t size_in_memory(const Entry& entry) {
  return 256 * (1 + entry.dependencies.files.size()) + entry.payload.size();
}

}  // namespace

/// Locks one key among the threads of this process, while its entry is being made.
class Store::KeyLock {
 public:
  KeyLock(Store& store, const std::string& name) : store_(store), name_(name) {
    std::unique_lock lock(store_.mutex_);
    store_.key_unlocked_.wait(lock, [this] { return store_.locked_keys_.insert(name_).second; });
  }
  KeyLock(const KeyLock&) = delete;
  KeyLock(KeyLock&&) = delete;
  KeyLock& operator=(const KeyLock&) = delete;
  KeyLock& operator=(KeyLock&&) = delete;

  ~KeyLock() {
    const std::lock_guard lock(store_.mutex_);
    store_.locked_keys_.erase(name_);
    store_.key_unlocked_.notify_all();
  }

 private:
  support::ForkGuard making_;
  Store& store_;
  const std::string& name_;
};

Store::Store(CacheOptions options) : options_(std::move(options)) {
  if (!options_.folder.empty()) folders_.emplace_back(options_.folder, Folder::Role::writable);
  for (const auto& root : options_.roots) {
    const Folder& folder = folders_.emplace_back(root, Folder::Role::read_only);
    if (access((folder / ".").c_str(), X_OK) != 0 && errno == EACCES)
      support::log(LogLevel::warning, "the cache root {} is not readable by this user",
                   root.string());
  }
}

Store::Found Store::find(const Key& key) {
  const std::string& name = key.file_name;
  if (Found entry = find_in_memory(name); entry && entry->dependencies.is_up_to_date())
    return entry;
  for (const Folder& folder : folders_) {
    const auto bytes = folder.read(name);
    if (!bytes) continue;
    auto decoded = decode(name, *bytes);
    if (!decoded) support::log(LogLevel::info, "{} is damaged", (folder / name).string());
    if (!decoded || !decoded->dependencies.is_up_to_date()) continue;
    auto entry = std::make_shared<const Entry>(std::move(*decoded));
    add_to_memory(name, entry);
    return entry;
  }
  return nullptr;
}

void Store::put(const Key& key, Entry entry) {
  on_disk([&](const Folder& folder) {
    folder.write(key.file_name, encode(key.file_name, entry), options_.max_bytes);
  });
  add_to_memory(key.file_name, std::make_shared<const Entry>(std::move(entry)));
}

Store::Found Store::find_or_make(const Key& key, const Make& make, bool force) {
  Found found = force ? nullptr : find(key);
  if (!found) {
    const KeyLock key_lock(*this, key.file_name);
    std::optional<support::FileLock> lock;
    on_disk([&](const Folder& folder) {
      folder.prepare();
      lock.emplace(folder / (key.file_name + ".lock"), std::chrono::minutes(2));
    });
    found = force ? nullptr : find(key);
    if (!found) {
      ++misses_;
      if (auto entry = make()) put(key, std::move(*entry));
      return nullptr;
    }
  }
  ++hits_;
  return found;
}

std::optional<std::filesystem::path> Store::save_source(const std::string& name,
                                                        std::string_view text) {
  const std::string file_name =
      Key("source", text).file_name + "." + std::filesystem::path(name).filename().string();
  const bool saved = on_disk([&](const Folder& folder) {
    if (folder.read(file_name) != text) folder.write(file_name, text, options_.max_bytes);
  });
  return saved ? std::optional(folders_.front() / file_name) : std::nullopt;
}

CacheStats Store::stats() const {
  CacheStats stats{.hits = hits_, .misses = misses_};
  if (options_.folder.empty()) return stats;
  for (const CacheEntry& entry : folders_.front().list()) {
    ++stats.entries;
    stats.bytes += entry.bytes;
  }
  return stats;
}

std::vector<CacheEntry> Store::list() const {
  std::vector<CacheEntry> all;
  for (const Folder& folder : folders_) {
    for (CacheEntry& file : folder.list()) {
      const std::string name = file.file.filename();
      if (file.kind == "source") {
        file.name = name.substr(std::min(name.find(".source") + 8, name.size()));
      } else if (const auto entry = decode(name, folder.peek(name).value_or(""))) {
        file.name = entry->name;
        file.arch = entry->arch;
        file.compile_ms = entry->compile_ms;
      } else {
        file.kind = "damaged";
      }
      all.push_back(std::move(file));
    }
  }
  std::ranges::stable_sort(all, std::greater(), &CacheEntry::last_used);
  return all;
}

void Store::clear() {
  if (!options_.folder.empty()) folders_.front().clear();
  const std::lock_guard lock(mutex_);
  while (!lru_.empty()) evict_from_memory(lru_.back().name);
}

Store::Found Store::find_in_memory(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = in_memory_.find(name);
  if (found == in_memory_.end()) return nullptr;
  lru_.splice(lru_.begin(), lru_, found->second);
  return found->second->entry;
}

void Store::add_to_memory(const std::string& name, Found entry) {
  const std::lock_guard lock(mutex_);
  evict_from_memory(name);
  memory_bytes_ += size_in_memory(*entry);
  in_memory_[name] = lru_.insert(lru_.begin(), {name, std::move(entry)});
  while (memory_bytes_ > options_.max_memory_bytes) evict_from_memory(lru_.back().name);
}

void Store::evict_from_memory(const std::string& name) {
  const auto node = in_memory_.extract(name);
  if (!node) return;
  memory_bytes_ -= size_in_memory(*node.mapped()->entry);
  lru_.erase(node.mapped());
}

bool Store::on_disk(const std::function<void(const Folder&)>& action) {
  if (options_.folder.empty()) return false;
  try {
    action(folders_.front());
    return true;
  } catch (const InputError& error) {
    if (!warned_.exchange(true)) {
      support::log(LogLevel::warning,
                   "compiled kernels are not saved for later runs: {} (PTXRT_CACHE_DIR moves the "
                   "cache, and PTXRT_CACHE=off does without)",
                   error.what());
    }
    return false;
  }
}

}  // namespace ptxrt::cache

#include "cache/store.hpp"
#include "support/files.hpp"
#include "support/fork.hpp"
#include "support/logging.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::environment;

std::filesystem::path usual_folder() {
  if (const auto chosen = environment("PTXRT_CACHE_DIR")) return *chosen;
  // The XDG rules say to ignore a relative path.
  const auto base = environment("XDG_CACHE_HOME");
  if (base && base->starts_with('/')) return *base + "/ptxrt";
  const auto home = environment("HOME");
  return home ? *home + "/.cache/ptxrt" : "";
}

/// From "1000", "64K", "500MB" or "2 GiB".
std::optional<std::size_t> parse_size(std::string_view text) {
  const auto digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = support::parse_number<std::size_t>(text.substr(0, digits));
  const std::string unit = support::lower_case(support::trim(text.substr(digits)));
  unsigned shift = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool named = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (number && named && (*number << shift) >> shift == *number) return *number << shift;
    shift += 10;
  }
  return std::nullopt;
}

struct DefaultCache {
  support::Mutex mutex;
  std::optional<Cache> cache;
};

/// Never destroyed: a static object's destructor may still compile.
DefaultCache& the_default() {
  return support::singleton([] { return DefaultCache(); });
}

}  // namespace

CacheOptions CacheOptions::from_environment() {
  CacheOptions options;
  const std::string mode = support::lower_case(environment("PTXRT_CACHE").value_or("on"));
  if (mode != "off" && mode != "0") options.folder = usual_folder();
  if (mode != "off" && mode != "0" && mode != "on" && mode != "1") {
    support::log(LogLevel::warning, "PTXRT_CACHE={} is neither on nor off, and is ignored", mode);
  }
  const std::string roots = environment("PTXRT_CACHE_ROOTS").value_or("");
  for (const auto root : support::split(roots, ':')) {
    if (!root.empty()) options.roots.emplace_back(root);
  }
  if (const auto text = environment("PTXRT_CACHE_SIZE")) {
    const auto size = parse_size(*text);
    options.max_bytes = size.value_or(options.max_bytes);
    if (!size) {
      support::log(LogLevel::warning, "PTXRT_CACHE_SIZE={} is not a size like 500M, and is ignored",
                   *text);
    }
  }
  return options;
}

Cache::Cache(CacheOptions options) : state_(std::make_shared<cache::Store>(std::move(options))) {}

const CacheOptions& Cache::options() const { return state_->options(); }
CacheStats Cache::stats() const { return state_->stats(); }
std::vector<CacheEntry> Cache::list() const { return state_->list(); }
void Cache::clear() const { state_->clear(); }

Cache default_cache() {
  DefaultCache& slot = the_default();
  const std::lock_guard lock(slot.mutex);
  if (!slot.cache) slot.cache.emplace(CacheOptions::from_environment());
  return *slot.cache;
}

void set_default_cache(Cache cache) {
  DefaultCache& slot = the_default();
  const std::lock_guard lock(slot.mutex);
  slot.cache = std::move(cache);
}

}  // namespace ptxrt

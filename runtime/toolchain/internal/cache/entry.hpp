// A cache entry, and its format on disk.
#pragma once

#include "cache/dependencies.hpp"

namespace ptxrt::cache {

struct Entry {
  std::string name{};
  Arch arch{};
  double compile_ms = 0;
  Dependencies dependencies{};
  std::string payload{};  ///< Its format depends on the kind in the entry's key.
};

auto fields(Is<Entry> auto& e) {
  return std::tie(e.name, e.arch, e.compile_ms, e.dependencies, e.payload);
}

/// The kind of entry that holds a compiler's version and targets, so that a cache hit need not open
/// the compiler. Such entries are neither listed nor counted.
constexpr std::string_view compiler_kind = "compiler";

/// An entry's key, which is also its file name: "<hash>.<kind>".
struct Key {
  template <class... Values>
  explicit Key(std::string_view kind, const Values&... values)
      : file_name(to_hex(key_of(kind, values...)) + "." + std::string(kind)) {}

  std::string file_name;
};

std::string encode(const std::string& file_name, const Entry& entry);

/// Returns nothing unless the checksum shows intact bytes that were written as `file_name`.
std::optional<Entry> decode(const std::string& file_name, std::string_view bytes);

}  // namespace ptxrt::cache

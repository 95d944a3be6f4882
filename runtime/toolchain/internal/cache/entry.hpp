// One result, and its form on disk.
#pragma once

#include "cache/dependencies.hpp"

namespace ptxrt::cache {

struct Entry {
  std::string name{};
  Arch arch{};
  double compile_ms = 0;
  Dependencies dependencies{};
  std::string payload{};  ///< The kind in its key tells what this holds.
};

auto fields(Is<Entry> auto& e) {
  return std::tie(e.name, e.arch, e.compile_ms, e.dependencies, e.payload);
}

/// The kind that describes a compiler, so that a hit need not open it. It is no result: it is
/// neither listed nor counted.
constexpr std::string_view compiler_kind = "compiler";

/// Names an entry.
struct Key {
  template <class... Values>
  explicit Key(std::string_view kind, const Values&... values)
      : file_name(to_hex(key_of(kind, values...)) + "." + std::string(kind)) {}

  std::string file_name;
};

std::string encode(const std::string& file_name, const Entry& entry);

/// Nothing unless the bytes are whole, and were written under this name.
std::optional<Entry> decode(const std::string& file_name, std::string_view bytes);

}  // namespace ptxrt::cache

#pragma once

#include "cache/archive.hpp"

namespace ptxrt::cache {

/// XXH3's 128 bits. They guard against accidents; the folder's permissions guard against people.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static Digest of(std::string_view bytes);

  /// Stands for a program or a library, wherever it is installed: its size and its first page,
  /// which holds the layout and the linker's build id. Throws an InputError if it cannot be read.
  static Digest of_build(const std::filesystem::path& file);

  auto operator<=>(const Digest&) const = default;
};

auto fields(Is<Digest> auto& digest) { return std::tie(digest.high, digest.low); }

/// 32 hexadecimal digits.
std::string to_hex(const Digest& digest);

/// The key for all that shapes a result of one kind.
template <class... Values>
Digest key_of(std::string_view kind, const Values&... values) {
  return Digest::of(to_bytes(kind, values...));
}

}  // namespace ptxrt::cache

#pragma once

#include "cache/archive.hpp"

namespace ptxrt::cache {

/// A 128-bit XXH3 hash. It detects accidents; only the folder's permissions prevent tampering.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static Digest of(std::string_view bytes);

  /// Identifies the build of a program or a library, wherever it is installed, by its size and its
  /// first page, which holds the layout and the build id. An unreadable file throws an InputError.
  static Digest of_build(const std::filesystem::path& file);

  auto operator<=>(const Digest&) const = default;
};

auto fields(Is<Digest> auto& digest) { return std::tie(digest.high, digest.low); }

/// 32 hexadecimal digits.
std::string to_hex(const Digest& digest);

/// The hash of a kind of result and of all the inputs that determine it.
template <class... Values>
Digest key_of(std::string_view kind, const Values&... values) {
  return Digest::of(to_bytes(kind, values...));
}

}  // namespace ptxrt::cache

#include "cache/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt::cache {

Digest Digest::of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

Digest Digest::of_build(const std::filesystem::path& file) {
  support::InputFile input(file);
  std::string page(4096, '\0');
  page.resize(input.read(page));
  return key_of("build", input.size(), page);
}

std::string to_hex(const Digest& digest) {
  return support::format("{:016x}{:016x}", digest.high, digest.low);
}

}  // namespace ptxrt::cache

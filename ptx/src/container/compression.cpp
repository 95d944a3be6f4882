#include "container/compression.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>

// The build copies both decompressors into the library under these names; see ptxrt_absorb().
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] decltype(ZSTD_decompress) ptxrt_ZSTD_decompress;
extern "C" [[gnu::visibility("hidden")]] decltype(LZ4_decompress_safe) ptxrt_LZ4_decompress_safe;
// NOLINTEND(readability-identifier-naming)

namespace ptxrt::container {

std::optional<std::string> decompress(Compression method, std::string_view compressed,
                                      std::size_t size) {
  // Neither format expands further than this, so a false size is refused before it takes memory.
  const std::size_t max_ratio = method == Compression::lz4 ? 255 : 32768;
  if (size / max_ratio > compressed.size()) return std::nullopt;
  if (std::max(size, compressed.size()) > LZ4_MAX_INPUT_SIZE) return std::nullopt;

  std::string image(size, '\0');
  const std::size_t made =
      method == Compression::lz4
          ? static_cast<std::size_t>(ptxrt_LZ4_decompress_safe(compressed.data(), image.data(),
                                                               static_cast<int>(compressed.size()),
                                                               static_cast<int>(size)))
          : ptxrt_ZSTD_decompress(image.data(), size, compressed.data(), compressed.size());
  return made == size ? std::optional(std::move(image)) : std::nullopt;
}

}  // namespace ptxrt::container

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ptxrt/binary.hpp"

namespace ptxrt::container {

/// Decompresses an LZ4 block or a zstd frame. Returns nothing unless that gives exactly `size`
/// bytes.
std::optional<std::string> decompress(Compression method, std::string_view compressed,
                                      std::size_t size);

}  // namespace ptxrt::container

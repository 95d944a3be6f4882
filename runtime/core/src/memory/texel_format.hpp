#pragma once

#include <cuda.h>

#include "ptxrt/array.hpp"

namespace ptxrt::detail {

CUarray_format native_format(ChannelType type);
std::size_t size_of_channel(ChannelType type);

inline std::size_t size_of_texel(const TexelFormat& format) {
  return format.channels * size_of_channel(format.type);
}

/// Throws unless there is a format, and it suits elements of this size.
TexelFormat checked_format(const std::optional<TexelFormat>& format, std::size_t element_bytes);

}  // namespace ptxrt::detail

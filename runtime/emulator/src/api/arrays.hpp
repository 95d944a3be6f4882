// What texture and surface objects have in common with references.
#pragma once

#include "api/context.hpp"

namespace ptxrt::emulator {

/// Both throw CUDA_ERROR_INVALID_VALUE if the resource cannot be read in that way.
TextureObject texture_of(Context& context, const CUDA_RESOURCE_DESC& resource,
                         const CUDA_TEXTURE_DESC& sampling);
TextureObject surface_of(Context& context, CUarray handle);

/// Throws unless the emulator has the layout's format and its number of channels.
void require_known_format(const TexelLayout& texels);

}  // namespace ptxrt::emulator

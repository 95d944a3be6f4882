// The runtime's copies, as the driver describes them.
#pragma once

#include "libcudart/bodies.hpp"

namespace ptxrt::cudart {

CUDA_MEMCPY3D describe_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
CUDA_MEMCPY3D describe_copy(const cudaMemcpy3DParms& p);

}  // namespace ptxrt::cudart

// cudaDeviceProp as version PTXRT_CUDART_MAJOR lays it out, whichever toolkit builds this.
#pragma once

#include <cuda.h>

#include <array>

namespace ptxrt::cudart {

struct DeviceProperties {
  using Pair = std::array<int, 2>;
  using Triple = std::array<int, 3>;

  std::array<char, 256> name;
  CUuuid uuid;
  std::array<char, 12> luid_and_node_mask;
  std::size_t memory_bytes;
#define PTXRT_PROPERTY(type, member, attribute) type member;
#include "libcudart/device_properties.inc"
  std::array<int, 64> later_members;  ///< They are of things that the emulator does not have.
};

}  // namespace ptxrt::cudart

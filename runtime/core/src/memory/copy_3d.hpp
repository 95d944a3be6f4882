// The one path of every cuMemcpy3DAsync: between pitched memory and arrays, on the host or the
// device.
#pragma once

#include "launch/submission.hpp"
#include "ptxrt/array.hpp"

namespace ptxrt::detail {

/// The source or the destination of a 3D copy.
struct BoxSide {
  CUmemorytype type;
  std::uint64_t address = 0;
  Region owner{};  ///< Empty for host memory.

  std::size_t pitch_bytes = 0;
  std::size_t rows_per_slice = 0;

  CUarray array = nullptr;
  std::size_t x_bytes = 0;
  std::size_t y = 0;
  std::size_t z = 0;

  static BoxSide of_host(const void* host) {
    return {CU_MEMORYTYPE_HOST, reinterpret_cast<std::uintptr_t>(host)};
  }
  static BoxSide of_device(const Region& memory) {
    return {CU_MEMORYTYPE_DEVICE, memory.address(), memory};
  }
};

/// Queues a copy that has been checked, and is not empty. The extent's width is in bytes.
void queue_box_copy(const BoxSide& from, const BoxSide& to, const Extent& extent,
                    const Stream& stream);

}  // namespace ptxrt::detail

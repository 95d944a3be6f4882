// What all copies have in common.
#pragma once

#include "api/streams.hpp"

namespace ptxrt::emulator {

/// A copy that is out of bounds is an invalid call. Unlike a kernel's access, it is no fault.
Segment on_device(const Context& context, CUdeviceptr address, std::size_t bytes);

/// For the sanitizer, a byte that was uninitialised stays so in its copy.
void copy_bytes(Context& context, const Segment& to, const Segment& from);

/// A copy of up to three dimensions, between any two kinds of memory.
class Copy {
 public:
  static constexpr CUgraphNodeType node_type = CU_GRAPH_NODE_TYPE_MEMCPY;

  /// Throws CUDA_ERROR_INVALID_VALUE if the sizes and the pitches do not fit together.
  Copy(Context& context, const CUDA_MEMCPY3D& parameters);

  [[nodiscard]] const CUDA_MEMCPY3D& parameters() const { return parameters_; }

  /// Copies nothing if any part is out of bounds.
  void operator()(Context& context) const;

  /// The source or the destination, from the copy's first byte on.
  struct Volume {
    bool may_be_pageable;
    Address start;
    std::size_t pitch;
    std::size_t height;

    [[nodiscard]] Segment row(const Context& context, std::size_t y, std::size_t z,
                              std::size_t bytes) const;
  };

 private:
  CUDA_MEMCPY3D parameters_;
  Volume from_;
  Volume to_;
};

}  // namespace ptxrt::emulator

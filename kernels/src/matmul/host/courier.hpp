// Copies of part of a host matrix to and from dense device memory.
#pragma once

#include "layout.hpp"

namespace ptxrt::gemm {

/// A stream, and pinned memory to pass pageable data through. The driver would do that too, but on
/// one thread at a time; each thread here has a courier of its own.
class Courier {
 public:
  /// With no staging memory, the host's is handed to the driver as it is.
  Courier(const Context& context, Size staging_bytes, Size real_bytes);

  /// Both may return before the copy has ended: wait for stream().
  void upload(std::span<const std::byte> host, const Stored& part, const View<std::byte>& to) const;
  void download(const View<const std::byte>& from, std::span<std::byte> host,
                const Stored& part) const;

  [[nodiscard]] const Stream& stream() const { return stream_; }

 private:
  [[nodiscard]] Stored in_bytes(const Stored& part) const;

  Stream stream_;
  PinnedBuffer<std::byte> staging_;
  Size real_bytes_;
};

}  // namespace ptxrt::gemm

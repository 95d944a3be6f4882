// Copies a submatrix in host memory to and from contiguous device memory.
#pragma once

#include "layout.hpp"

namespace ptxrt::ops::gemm {

/// A stream, with a pinned staging buffer for pageable memory. The driver would stage such copies
/// too, but on one thread at a time; here each host thread has a copier of its own.
class StagedCopier {
 public:
  /// With `staging_bytes` 0, host memory is passed straight to the driver.
  StagedCopier(const Context& context, Size staging_bytes, DataType type);

  /// upload() and download() may return before the copy has ended: wait for stream().
  void upload(std::span<const std::byte> host, const MatrixLayout& part,
              const View<std::byte>& to) const;
  void download(const View<const std::byte>& from, std::span<std::byte> host,
                const MatrixLayout& part) const;

  [[nodiscard]] const Stream& stream() const { return stream_; }

 private:
  [[nodiscard]] MatrixLayout in_bytes(const MatrixLayout& part) const;

  Stream stream_;
  PinnedBuffer<std::byte> staging_;
  Size element_bytes_;
};

}  // namespace ptxrt::ops::gemm

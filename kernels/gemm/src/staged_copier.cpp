#include "staged_copier.hpp"

#include <algorithm>
#include <cstring>

namespace ptxrt::ops::gemm {
namespace {

/// Takes `count` bytes of the contiguous form of `part`, from `first` on, and calls `visit(offset
/// in host memory, offset from first, length)` for the segment that lies in each row.
template <class Visit>
void for_each_segment(const MatrixLayout& part, Size first, Size count, Visit visit) {
  for (Size done = 0; done < count;) {
    const Size row = (first + done) / part.columns;
    const Size column = (first + done) % part.columns;
    const Size length = std::min(part.columns - column, count - done);
    visit(part.offset + row * part.pitch + column, done, length);
    done += length;
  }
}

}  // namespace

StagedCopier::StagedCopier(const Context& context, Size staging_bytes, DataType type)
    : stream_(context.create_stream({.non_blocking = true})),
      staging_(context.allocate_pinned<std::byte>(staging_bytes)),
      element_bytes_(size_of(type)) {}

MatrixLayout StagedCopier::in_bytes(const MatrixLayout& part) const {
  const Size first = part.offset * element_bytes_;
  const Size all = part.count() * element_bytes_;
  if (part.columns == part.pitch) return {1, all, all, first};
  return {part.rows, part.columns * element_bytes_, part.pitch * element_bytes_, first};
}

void StagedCopier::upload(std::span<const std::byte> host, const MatrixLayout& part,
                          const View<std::byte>& to) const {
  const MatrixLayout bytes = in_bytes(part);
  if (staging_.empty() && bytes.count() != 0) {
    to.upload_2d_async(host.subspan(bytes.offset), {bytes.rows, bytes.columns, bytes.pitch},
                       stream_);
    return;
  }
  for (Size first = 0; first < bytes.count(); first += staging_.size()) {
    const Size count = std::min(staging_.size(), bytes.count() - first);
    stream_.synchronize();
    for_each_segment(bytes, first, count, [&](Size in_host, Size in_staging, Size length) {
      std::memcpy(&staging_[in_staging], &host[in_host], length);
    });
    to.subview(first, count).upload_async({staging_.data(), count}, stream_);
  }
}

void StagedCopier::download(const View<const std::byte>& from, std::span<std::byte> host,
                            const MatrixLayout& part) const {
  const MatrixLayout bytes = in_bytes(part);
  if (staging_.empty()) {
    from.download_2d_async(host.subspan(bytes.offset), {bytes.rows, bytes.columns, 0, bytes.pitch},
                           stream_);
    return;
  }
  for (Size first = 0; first < bytes.count(); first += staging_.size()) {
    const Size count = std::min(staging_.size(), bytes.count() - first);
    from.subview(first, count).download({staging_.data(), count}, stream_);
    for_each_segment(bytes, first, count, [&](Size in_host, Size in_staging, Size length) {
      std::memcpy(&host[in_host], &staging_[in_staging], length);
    });
  }
}

}  // namespace ptxrt::ops::gemm

#include "courier.hpp"

#include <algorithm>
#include <cstring>

namespace ptxrt::gemm {
namespace {

/// Calls `visit(offset in the host's memory, offset from `first`, bytes)` for each row that the
/// part's dense bytes from `first` on touch.
template <class Visit>
void for_each_run(const Stored& part, Size first, Size count, Visit visit) {
  for (Size done = 0; done < count;) {
    const Size row = (first + done) / part.columns;
    const Size column = (first + done) % part.columns;
    const Size run = std::min(part.columns - column, count - done);
    visit(part.first + row * part.pitch + column, done, run);
    done += run;
  }
}

}  // namespace

Courier::Courier(const Context& context, Size staging_bytes, Size real_bytes)
    : stream_(context.create_stream({.non_blocking = true})),
      staging_(context.allocate_pinned<std::byte>(staging_bytes)),
      real_bytes_(real_bytes) {}

Stored Courier::in_bytes(const Stored& part) const {
  const Size first = part.first * real_bytes_;
  const Size all = part.count() * real_bytes_;
  if (part.columns == part.pitch) return {1, all, all, first};
  return {part.rows, part.columns * real_bytes_, part.pitch * real_bytes_, first};
}

void Courier::upload(std::span<const std::byte> host, const Stored& part,
                     const View<std::byte>& to) const {
  const Stored bytes = in_bytes(part);
  if (staging_.empty() && bytes.count() != 0) {
    to.upload_2d_async(host.subspan(bytes.first), {bytes.rows, bytes.columns, bytes.pitch},
                       stream_);
    return;
  }
  for (Size first = 0; first < bytes.count(); first += staging_.size()) {
    const Size count = std::min(staging_.size(), bytes.count() - first);
    stream_.synchronize();
    for_each_run(bytes, first, count, [&](Size theirs, Size ours, Size run) {
      std::memcpy(&staging_[ours], &host[theirs], run);
    });
    to.subview(first, count).upload_async({staging_.data(), count}, stream_);
  }
}

void Courier::download(const View<const std::byte>& from, std::span<std::byte> host,
                       const Stored& part) const {
  const Stored bytes = in_bytes(part);
  if (staging_.empty()) {
    from.download_2d_async(host.subspan(bytes.first), {bytes.rows, bytes.columns, 0, bytes.pitch},
                           stream_);
    return;
  }
  for (Size first = 0; first < bytes.count(); first += staging_.size()) {
    const Size count = std::min(staging_.size(), bytes.count() - first);
    from.subview(first, count).download({staging_.data(), count}, stream_);
    for_each_run(bytes, first, count, [&](Size theirs, Size ours, Size run) {
      std::memcpy(&host[theirs], &staging_[ours], run);
    });
  }
}

}  // namespace ptxrt::gemm

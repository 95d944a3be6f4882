#include "ptxrt/buffer.hpp"

#include <algorithm>
#include <cstring>

#include "launch/submission.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using driver::Table;
using support::count_of;
using support::format;

void require_same_count(std::string_view action, std::size_t source, std::size_t destination) {
  if (source == destination) return;
  throw Error(ErrorKind::usage,
              format("cannot {} {} into {}: use a subview or a subspan to copy a part", action,
                     count_of(source, "element"), destination));
}

}  // namespace

Region Region::part(std::size_t first, std::size_t count, std::size_t element_bytes) const {
  const std::size_t size = bytes_ / element_bytes;
  if (first > size || count > size - first) {
    throw Error(ErrorKind::usage, format("a view of {} from number {} does not fit in {}",
                                         count_of(count, "element"), first, size));
  }
  return {owner_, address_ + first * element_bytes, count * element_bytes};
}

Region Region::as_elements(std::size_t element_bytes, std::size_t alignment) const {
  if (bytes_ % element_bytes != 0 || address_ % alignment != 0) {
    throw Error(ErrorKind::usage,
                format("{} bytes at address {:#x} are not whole elements of {} bytes aligned to {}",
                       bytes_, address_, element_bytes, alignment));
  }
  return *this;
}

void Region::upload(const void* host, std::size_t count, std::size_t element_bytes,
                    const Stream& stream) const {
  require_same_count("upload", count, bytes_ / element_bytes);
  if (bytes_ == 0) return;
  const Submission work(*owner_, stream, {Work::upload, "upload", bytes_});
  owner_->call(&Table::upload, address_, host, bytes_, work.stream());
  work.retain(*this);
  work.retain_if_pinned(host);
}

void Region::download(void* host, std::size_t count, std::size_t element_bytes,
                      const Stream& stream) const {
  require_same_count("download", bytes_ / element_bytes, count);
  if (bytes_ == 0) return;
  const Submission work(*owner_, stream, {Work::download, "download", bytes_});
  owner_->call(&Table::download, host, address_, bytes_, work.stream());
  work.retain(*this);
  work.retain_if_pinned(host);
}

void Region::copy_from(const Region& source, std::size_t element_bytes,
                       const Stream& stream) const {
  require_same_count("copy", source.bytes_ / element_bytes, bytes_ / element_bytes);
  if (bytes_ == 0) return;
  owner_->require_own(source.context(), "the source of the copy");
  if (source.address_ < address_ + bytes_ && address_ < source.address_ + bytes_) {
    throw Error(ErrorKind::usage, "the source and the destination of a copy overlap");
  }
  const Submission work(*owner_, stream, {Work::copy, "copy", bytes_});
  owner_->call(&Table::copy, address_, source.address_, bytes_, work.stream());
  work.retain(*this);
  work.retain(source);
}

void Region::fill(const void* element, std::size_t element_bytes, const Stream& stream) const {
  if (bytes_ == 0) return;
  const Submission work(*owner_, stream, {Work::fill, "fill", bytes_});
  work.retain(*this);
  CUstream native_stream = work.stream();
  const std::span pattern(static_cast<const unsigned char*>(element), element_bytes);
  if (std::ranges::count(pattern, pattern[0]) == std::ssize(pattern)) {
    owner_->call(&Table::set_bytes, address_, pattern[0], bytes_, native_stream);
  } else if (unsigned word = 0; element_bytes == sizeof word && address_ % sizeof word == 0) {
    std::memcpy(&word, element, sizeof word);
    owner_->call(&Table::set_words, address_, word, bytes_ / sizeof word, native_stream);
  } else {
    // Set the first element, then double what is set. Nothing refers to host memory afterwards.
    for (std::size_t i = 0; i < element_bytes; ++i) {
      owner_->call(&Table::set_bytes, address_ + i, pattern[i], std::size_t{1}, native_stream);
    }
    for (std::size_t done = element_bytes; done < bytes_; done *= 2) {
      owner_->call(&Table::copy, address_ + done, address_, std::min(done, bytes_ - done),
                   native_stream);
    }
  }
}

Stream Region::for_waiting(const Stream& stream) const {
  return Access::state(stream) ? stream : Access::make<Stream>(owner_, nullptr);
}

void Region::require_no_capture() const {
  if (owner_) owner_->require_no_capture();
}

void Region::wait(const Stream& stream) const {
  if (!owner_) return;
  CUstream native_stream = owner_->resolve(stream);
  if (native_stream != nullptr) owner_->require_no_capture();
  owner_->call(&Table::stream_synchronize, native_stream);
  owner_->host_functions().finish();
}

}  // namespace ptxrt::detail

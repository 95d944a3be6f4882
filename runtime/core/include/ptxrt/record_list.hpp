#pragma once

#include <algorithm>
#include <vector>

#include "ptxrt/context.hpp"
#include "ptxrt/record_writer.hpp"

namespace ptxrt {

/// The contents of a RecordList, downloaded to the host.
template <class T>
struct Records {
  std::vector<T> values{};  ///< In the order of the threads' atomic increments.
  std::size_t dropped = 0;  ///< The number of records that did not fit.
};

/// A fixed-capacity append buffer in device memory: kernels append structs, and the host reads
/// them.
template <DeviceValue T>
class RecordList {
 public:
  RecordList(const Context& context, std::size_t capacity)
      : records_(context.allocate<T>(capacity)), attempts_(context.zeros<unsigned long long>(1)) {}

  /// The argument to pass to the kernel. It is valid for as long as the list lives.
  [[nodiscard]] RecordWriter<T> writer() const {
    return {records_.data(), attempts_.data(), records_.size()};
  }

  /// Copies the records to the host, synchronously, as View::download() does.
  [[nodiscard]] Records<T> download(const Stream& stream = {}) const {
    const std::size_t attempts = attempts_.download(stream).front();
    const std::size_t kept = std::min(attempts, records_.size());
    return {records_.subview(0, kept).download(stream), attempts - kept};
  }

  /// Empties the list, asynchronously.
  void clear(const Stream& stream = {}) const { attempts_.fill(0, stream); }

 private:
  Buffer<T> records_;
  Buffer<unsigned long long> attempts_;
};

}  // namespace ptxrt

#pragma once

#include <algorithm>
#include <vector>

#include "ptxrt/context.hpp"
#include "ptxrt/record_writer.hpp"

namespace ptxrt {

template <class T>
struct Records {
  std::vector<T> values{};  ///< In the order in which threads got their places.
  std::size_t dropped = 0;  ///< How many more were appended than there was room for.
};

/// A bounded list in device memory, to which kernels append structs for the host to look at.
template <DeviceValue T>
class RecordList {
 public:
  RecordList(const Context& context, std::size_t capacity)
      : records_(context.allocate<T>(capacity)), attempts_(context.zeros<unsigned long long>(1)) {}

  /// The kernel's argument, good for as long as the list lives.
  [[nodiscard]] RecordWriter<T> writer() const {
    return {records_.data(), attempts_.data(), records_.size()};
  }

  /// Waits, as View::download() does.
  [[nodiscard]] Records<T> download(const Stream& stream = {}) const {
    const std::size_t attempts = attempts_.download(stream).front();
    const std::size_t kept = std::min(attempts, records_.size());
    return {records_.subview(0, kept).download(stream), attempts - kept};
  }

  /// Queues the emptying of the list.
  void clear(const Stream& stream = {}) const { attempts_.fill(0, stream); }

 private:
  Buffer<T> records_;
  Buffer<unsigned long long> attempts_;
};

}  // namespace ptxrt

#pragma once

#include "ptxrt/context.hpp"
#include "ptxrt/tuning.hpp"

namespace ptxrt::detail {

/// One buffer during tuning: what it held, and what it should come to hold.
class OutputCheck {
 public:
  /// `name` is for messages; a buffer that is `zeroed` starts each run so.
  OutputCheck(const Context& context, TunedBuffer buffer, std::string name, bool zeroed);

  /// Each queues a copy or a fill on the default stream.
  void prepare() const;
  void restore() const;

  [[nodiscard]] bool knows_result() const { return buffer_.expected_.has_value(); }

  /// Takes the present content as the right one, unless that is known.
  void learn();

  /// The first element that is off, and by how much; empty if none is.
  [[nodiscard]] std::string first_difference(std::optional<double> tolerance) const;

 private:
  TunedBuffer buffer_;
  std::string name_;
  bool zeroed_;
  Buffer<std::byte> original_;
};

}  // namespace ptxrt::detail

#pragma once

#include "ptxrt/context.hpp"
#include "ptxrt/tuning.hpp"

namespace ptxrt::detail {

/// One buffer during tuning: its original content, and the content that a correct variant leaves.
class OutputCheck {
 public:
  /// `name` is for messages. With `zeroed`, each run starts from zeros, not the original content.
  OutputCheck(const Context& context, TunedBuffer buffer, std::string name, bool zeroed);

  /// prepare() sets the buffer up for a run, and restore() puts its original content back. Both
  /// queue their work on the default stream.
  void prepare() const;
  void restore() const;

  [[nodiscard]] bool has_expected() const { return buffer_.expected_.has_value(); }

  /// Takes the buffer's present content as the expected one, unless one is set already.
  void adopt_as_expected();

  /// The first element that is off, and by how much; empty if none is.
  [[nodiscard]] std::string first_difference(std::optional<double> tolerance) const;

 private:
  TunedBuffer buffer_;
  std::string name_;
  bool zeroed_;
  Buffer<std::byte> original_;
};

}  // namespace ptxrt::detail

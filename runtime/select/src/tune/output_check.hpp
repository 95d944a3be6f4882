#pragma once

#include "cache/digest.hpp"
#include "ptxrt/context.hpp"
#include "ptxrt/tuning.hpp"

namespace ptxrt::detail {

/// One buffer during tuning: its original content, and the content that a correct variant leaves.
class OutputCheck {
 public:
  /// The list of TuneOptions that has the buffer.
  enum class Role { output, in_out, scratch };

  /// `name` is for messages.
  OutputCheck(const Context& context, TunedBuffer buffer, std::string name, Role role);

  /// prepare() sets the buffer up for a run, and restore() puts its original content back. Both
  /// queue their work on the default stream.
  void prepare() const;
  void restore() const;

  /// Of the content before a run, and of the expected one.
  [[nodiscard]] cache::Digest digest() const;

  [[nodiscard]] bool needs_reference() const {
    return role_ != Role::scratch && !buffer_.expected_;
  }

  /// Takes the buffer's present content as the expected one, if it needs a reference.
  void adopt_as_expected();

  /// What makes the adopted content a poor test; empty if nothing does.
  [[nodiscard]] std::string doubt() const;
  [[nodiscard]] bool adopted_nan() const { return nans_ != 0; }

  /// The first element that is off, and by how much; empty if none is, or if nothing is expected.
  [[nodiscard]] std::string first_difference(std::optional<double> tolerance);

 private:
  TunedBuffer buffer_;
  std::string name_;
  Role role_;
  Buffer<std::byte> original_;
  std::vector<std::byte> downloaded_;  ///< Kept, since fresh pages cost more than the copy.
  bool is_untouched_ = false;
  std::size_t nans_ = 0;
};

}  // namespace ptxrt::detail

// Queues work on a stream, and tells a graph capture or the profiler about it. With neither active,
// that costs two loads.
#pragma once

#include "context/context_state.hpp"
#include "profile/recorder.hpp"

namespace ptxrt::detail {

class Submission {
 public:
  /// Lives for as long as the work is being queued.
  Submission(ContextState& context, const Stream& stream, const Work& work)
      : context_(context), stream_(context.resolve(stream)) {
    if (context.is_captured_or_profiled()) begin(work);
  }

  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] bool is_captured() const { return capture_.has_value(); }

  /// Whether the capture is one of Context::capture(), and not the host's own.
  [[nodiscard]] bool is_in_own_graph() const;

  /// If the work is being captured, makes the graph keep `memory` alive.
  void retain(const Region& memory) const;

  /// As retain(), for host memory that is part of a PinnedBuffer. Other host memory is ignored.
  void retain_if_pinned(const void* host) const;

  /// Adds the launch that has just been captured to the graph's list of kernels.
  void retain(const Function& function, const LaunchConfig& config,
              std::span<const Argument> arguments) const;

 private:
  void begin(const Work& work);

  ContextState& context_;
  CUstream stream_;
  std::optional<cuuint64_t> capture_;
  std::optional<Recorder::Span> span_;
};

/// Times set-up on the host for the profiler, if there is one.
[[nodiscard]] std::optional<Recorder::Span> profile_setup(ContextState& context,
                                                          std::string_view what);

/// The buffers that the arguments name, plus the context's allocations whose addresses appear in
/// the arguments' bytes.
std::vector<Region> memory_of(std::span<const Argument> arguments, ContextState& context);

}  // namespace ptxrt::detail

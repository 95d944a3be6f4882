// Work on its way to a stream, as a capture and the profiler need to see it. Where there is
// neither, this costs two loads.
#pragma once

#include "context/context_state.hpp"
#include "profile/recorder.hpp"

namespace ptxrt::detail {

class Submission {
 public:
  /// Lives for as long as the work is being queued.
  Submission(ContextState& context, const Stream& stream, const Work& work)
      : context_(context), stream_(context.resolve(stream)) {
    if (context.is_watched()) begin(work);
  }

  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] bool is_captured() const { return capture_.has_value(); }

  /// Makes the graph, if there is one, keep this memory alive.
  void keep(const Region& memory) const;

  /// The same for host memory, if it is a PinnedBuffer's.
  void keep_if_pinned(const void* host) const;

  /// Notes the launch that has just been captured.
  void keep(const Function& function, const LaunchConfig& config,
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

/// The memory that these arguments are said to hold, and the context's allocations whose addresses
/// stand in their bytes.
std::vector<Region> memory_of(std::span<const Argument> arguments, ContextState& context);

}  // namespace ptxrt::detail

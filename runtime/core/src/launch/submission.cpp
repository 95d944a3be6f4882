#include "launch/submission.hpp"

#include <cstring>

#include "support/format.hpp"

namespace ptxrt::detail {

void Submission::begin(const Work& work) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  if (stream_ != nullptr && context_.driver().capture_info) {
    context_.call(&driver::Table::capture_info, stream_, &status, &id, nullptr, nullptr, nullptr);
  }
  if (status != CU_STREAM_CAPTURE_STATUS_NONE) {
    capture_ = id;
    return;
  }
  // An upload or a fill on the legacy stream initialises a new buffer. It is allowed during a
  // capture, and is no part of the graph.
  const bool prepares =
      stream_ == nullptr && (work.kind == Work::upload || work.kind == Work::fill);
  if (context_.captures().of_this_thread() != nullptr && !prepares) {
    throw Error(
        ErrorKind::usage,
        support::format("{} would run at once, ahead of the graph that is being captured\n  "
                        "queue it on the capture's stream, or on one that has waited for it",
                        work.name));
  }
  if (auto recorder = context_.recorder()) span_.emplace(std::move(recorder), work, stream_);
}

bool Submission::is_in_own_graph() const {
  bool is_known = false;
  if (capture_) context_.captures().update(*capture_, [&](GraphCapture&) { is_known = true; });
  return is_known;
}

void Submission::retain(const Region& memory) const {
  if (!capture_) return;
  context_.captures().update(*capture_,
                             [&](GraphCapture& graph) { graph.memory.push_back(memory); });
}

void Submission::retain_if_pinned(const void* host) const {
  if (!capture_) return;
  const auto pinned = context_.allocations().find(reinterpret_cast<std::uintptr_t>(host));
  if (pinned) retain(*pinned);
}

void Submission::retain(const Function& function, const LaunchConfig& config,
                        std::span<const Argument> arguments) const {
  CUstreamCaptureStatus status{};
  const CUgraphNode* latest = nullptr;
  std::size_t count = 0;
  context_.call(&driver::Table::capture_info, stream_, &status, nullptr, nullptr, &latest, &count);
  CapturedKernel kernel{function, config, count == 1 ? *latest : nullptr,
                        memory_of(arguments, context_)};
  kernel.config.stream = {};
  context_.captures().update(capture_.value(), [&](GraphCapture& graph) {
    graph.kernels.push_back(std::move(kernel));
    graph.has_priorities = graph.has_priorities || config.stream.priority() != 0;
  });
}

std::optional<Recorder::Span> profile_setup(ContextState& context, std::string_view what) {
  auto recorder = context.recorder();
  if (!recorder) return std::nullopt;
  return std::optional<Recorder::Span>(std::in_place, std::move(recorder), Work{Work::setup, what});
}

std::vector<Region> memory_of(std::span<const Argument> arguments, ContextState& context) {
  std::vector<Region> memory;
  for (const Argument& argument : arguments) {
    memory.insert(memory.end(), argument.memory.begin(), argument.memory.end());
    // A struct may be packed, so any 8 bytes may be an address. A chance match only keeps a buffer
    // for longer than it is needed.
    const auto* bytes = static_cast<const std::byte*>(slot_of(argument));
    std::uint64_t address = 0;
    for (std::size_t offset = 0; offset + sizeof address <= argument.size; ++offset) {
      std::memcpy(&address, bytes + offset, sizeof address);
      if (auto found = context.allocations().find(address)) memory.push_back(std::move(*found));
    }
  }
  return memory;
}

}  // namespace ptxrt::detail

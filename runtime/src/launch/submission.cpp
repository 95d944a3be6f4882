#include "launch/submission.hpp"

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
  // Giving a new buffer its values is no part of the graph, and no mistake.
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

void Submission::keep(const Region& memory) const {
  if (!capture_) return;
  context_.captures().update(*capture_, [&](Recording& graph) { graph.memory.push_back(memory); });
}

void Submission::keep(const Function& function, const LaunchConfig& config,
                      std::span<const Argument> arguments) const {
  CUstreamCaptureStatus status{};
  const CUgraphNode* latest = nullptr;
  std::size_t count = 0;
  context_.call(&driver::Table::capture_info, stream_, &status, nullptr, nullptr, &latest, &count);
  CapturedKernel kernel{function, config, count == 1 ? *latest : nullptr, memory_of(arguments)};
  kernel.config.stream = {};
  context_.captures().update(capture_.value(), [&](Recording& graph) {
    graph.kernels.push_back(std::move(kernel));
    graph.has_priorities = graph.has_priorities || config.stream.priority() != 0;
  });
}

std::optional<Recorder::Span> profile_setup(ContextState& context, std::string_view what) {
  auto recorder = context.recorder();
  if (!recorder) return std::nullopt;
  return std::optional<Recorder::Span>(std::in_place, std::move(recorder), Work{Work::setup, what});
}

std::vector<Region> memory_of(std::span<const Argument> arguments) {
  std::vector<Region> memory;
  for (const Argument& argument : arguments) {
    if (argument.memory != nullptr) memory.push_back(*argument.memory);
  }
  return memory;
}

}  // namespace ptxrt::detail

#include "profile/recorder.hpp"

// Some installations of the toolkit leave NVTX out; there are no ranges then.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define PTXRT_NVTX(call) call
#else
#define PTXRT_NVTX(call)
#endif

#include "context/context_state.hpp"
#include "core/launch_limits.hpp"

namespace ptxrt::detail {

Recorder::Recorder(const Context& context) : context_(context), origin_(context.create_event()) {
  // The origin is recorded on an idle stream, so that host and device clocks start together.
  origin_.record(context.create_stream({.non_blocking = true}));
  origin_.synchronize();
  clock_ = {};
}

Recorder::Span::Span(std::shared_ptr<Recorder> recorder, const Work& work, CUstream stream)
    : recorder_(std::move(recorder)),
      record_{.kind = work.kind,
              .name = std::string(work.name),
              .phases = {},
              .thread = std::this_thread::get_id(),
              .bytes = work.bytes,
              .blocks = work.config != nullptr ? volume(work.config->grid) : 0,
              .threads_per_block = work.config != nullptr ? volume(work.config->block) : 0,
              .stream = stream} {
  if (record_.is_on_device()) events_ = {recorder_->spare_event(), recorder_->spare_event()};
  {
    const std::lock_guard lock(recorder_->mutex_);
    auto& open = recorder_->open_phases_[record_.thread];
    record_.phases = open;
    if (work.kind == Work::phase) open.push_back(record_.name);
  }
  record_.host.start_ms = recorder_->clock_.elapsed_ms();
  if (!events_.empty()) recorder_->record(events_.front(), stream);
  PTXRT_NVTX(nvtxRangePushA(record_.name.c_str()));
}

Recorder::Span::~Span() {
  if (support::forked_unsafely()) return;
  if (!events_.empty()) recorder_->record(events_.back(), record_.stream);
  PTXRT_NVTX(nvtxRangePop());
  record_.host.length_ms = recorder_->clock_.elapsed_ms() - record_.host.start_ms;

  const std::lock_guard lock(recorder_->mutex_);
  if (record_.kind == Work::phase) {
    recorder_->open_phases_[record_.thread] = record_.phases;
  } else if (std::uncaught_exceptions() > exceptions_) {
    return;  // The work threw instead of being queued.
  }
  recorder_->recorded_.push_back(std::move(record_));
  if (events_.empty()) return;
  recorder_->pending_.push_back({recorder_->recorded_.size() - 1, std::move(events_)});
}

/// Ignores a failure, since the work that is being timed will meet it too and report it.
void Recorder::record(const Event& event, CUstream stream) const {
  Access::state(context_)->try_call(&driver::Table::event_record, event.native(), stream);
}

Event Recorder::spare_event() {
  const std::lock_guard lock(mutex_);
  if (spare_.empty() && !pending_.empty() && pending_.front().events.back().is_done()) {
    resolve_oldest();
  }
  if (spare_.empty()) return context_.create_event();
  Event event = std::move(spare_.back());
  spare_.pop_back();
  return event;
}

void Recorder::resolve_oldest() {
  const auto& [index, events] = pending_.front();
  recorded_[index].device = {events.front().elapsed_ms_since(origin_),
                             events.back().elapsed_ms_since(events.front())};
  spare_.insert(spare_.end(), events.begin(), events.end());
  pending_.pop_front();
}

std::vector<RecordedWork> Recorder::recorded() {
  const std::lock_guard lock(mutex_);
  while (!pending_.empty()) resolve_oldest();
  return recorded_;
}

void Recorder::clear() {
  const std::lock_guard lock(mutex_);
  pending_.clear();
  recorded_.clear();
}

}  // namespace ptxrt::detail

#include "support/activity.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::support {

struct Activity::State {
  std::string label;
  std::uint64_t total;
  std::atomic<std::uint64_t> done = 0;
  Stopwatch stopwatch{};
};

namespace {

class StatusLine {
 public:
  void add(const Activity::State* activity) {
    const std::lock_guard lock(mutex_);
    running_.push_back(activity);
  }

  void remove(const Activity::State* activity) {
    const std::lock_guard lock(mutex_);
    std::erase(running_, activity);
    if (activity == shown_) show(nullptr);
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    if (shown_ != nullptr) show(nullptr);
  }

  void refresh() {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(running_.rbegin(), running_.rend(), [](const auto* activity) {
      return activity->stopwatch.elapsed_ms() >= 500;
    });
    if (found != running_.rend()) show(*found);
  }

 private:
  static std::string describe(const Activity::State& activity) {
    const std::string share =
        activity.total == 0
            ? ""
            : format("{}%, ", std::min<std::uint64_t>(100 * activity.done / activity.total, 100));
    const std::string state = format(": {}{:.0f} s", share, activity.stopwatch.elapsed_ms() / 1000);
    // The line is cut to the terminal's width, since one that wraps could not be erased.
    winsize window{};
    const bool known =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > state.size();
    return activity.label.substr(0, (known ? window.ws_col : 80) - state.size() - 1) + state;
  }

  void show(const Activity::State* activity) {
    const std::string line = "\r\033[K" + (activity != nullptr ? describe(*activity) + "\r" : "");
    static_cast<void>(std::fputs(line.c_str(), stderr));
    shown_ = activity;
  }

  std::mutex mutex_;
  std::vector<const Activity::State*> running_;
  const Activity::State* shown_ = nullptr;
};

/// Null until show_activities() is called. Never freed, since its thread outlives main().
std::atomic<StatusLine*>& status_line() {
  static std::atomic<StatusLine*> line = nullptr;
  return line;
}

}  // namespace

Activity::Activity(std::string_view verb, std::string_view subject, std::uint64_t total) {
  StatusLine* const line = status_line();
  if (line == nullptr) return;
  const auto finish = [line](const State* state) {
    line->remove(state);
    delete state;
  };
  state_ = {new State{format("{}{}{}", verb, subject.empty() ? "" : " ", subject), total}, finish};
  line->add(state_.get());
}

void Activity::advance(std::uint64_t amount) const {
  if (state_) state_->done.fetch_add(amount, std::memory_order_relaxed);
}

void show_activities() {
  if (isatty(STDERR_FILENO) == 0 || environment("TERM") == "dumb") return;
  std::thread([line = status_line() = new StatusLine] {
    for (;; line->refresh()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }).detach();
}

void clear_activity_line() {
  if (StatusLine* const line = status_line()) line->clear();
}

}  // namespace ptxrt::support

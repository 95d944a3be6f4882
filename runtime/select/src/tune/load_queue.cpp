#include "tune/load_queue.hpp"

#include <algorithm>

#include "support/fork.hpp"

namespace ptxrt::detail {

LoadQueue::~LoadQueue() {
  close();
  for (std::thread& thread : threads_) thread.join();
}

void LoadQueue::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  std::erase_if(entries_, [](const Entry& entry) { return !entry.clock || entry.has_ended; });
  changed_.notify_all();
}

void LoadQueue::push(Variant variant) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({{std::move(variant)}});
  if (threads_.size() < std::min(max_threads_, size())) threads_.emplace_back([this] { work(); });
  changed_.notify_all();
}

std::optional<LoadQueue::Load> LoadQueue::try_pop(double patience_ms) {
  std::unique_lock lock(mutex_);
  auto ended = entries_.end();
  const auto has_one = [&] {
    const auto& oldest = entries_.front().clock;
    ended = std::ranges::find_if(entries_, &Entry::has_ended);
    return ended == entries_.begin() ||
           (ended != entries_.end() && oldest->elapsed_ms() >= patience_ms);
  };
  if (!changed_.wait_for(lock, std::chrono::milliseconds(50), has_one)) return std::nullopt;
  Load load = std::move(ended->load);
  entries_.erase(ended);
  return load;
}

std::vector<LoadQueue::Load> LoadQueue::running() const {
  const std::lock_guard lock(mutex_);
  std::vector<Load> loads;
  for (const Entry& entry : entries_) {
    if (entry.clock && !entry.has_ended)
      loads.push_back({.variant = entry.load.variant, .ms = entry.clock->elapsed_ms()});
  }
  return loads;
}

void LoadQueue::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    auto next = entries_.end();
    changed_.wait(lock, [&] {
      next = std::ranges::find_if(entries_, [](const Entry& entry) { return !entry.clock; });
      return is_closed_ || next != entries_.end();
    });
    if (is_closed_) return;
    next->clock.emplace();
    lock.unlock();
    Load& load = next->load;
    try {
      const support::ForkGuard working;
      load.kernel = load_(load.variant);
    } catch (...) {
      load.failure = std::current_exception();
    }
    lock.lock();
    load.ms = next->clock->elapsed_ms();
    next->has_ended = true;
    changed_.notify_all();
  }
}

}  // namespace ptxrt::detail

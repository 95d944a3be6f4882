#include "tune/load_queue.hpp"

#include "support/stopwatch.hpp"

namespace ptxrt::detail {

LoadQueue::~LoadQueue() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  lock.unlock();
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void LoadQueue::push(Variant variant) {
  std::packaged_task<Load()> task([this, variant = std::move(variant)] {
    const support::Stopwatch stopwatch;
    Load load{variant};
    try {
      load.kernel = load_(variant);
    } catch (...) {
      load.failure = std::current_exception();
    }
    load.ms = stopwatch.elapsed_ms();
    return load;
  });
  results_.push_back(task.get_future());
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(task));
  if (threads_.size() < std::min(max_threads_, size())) threads_.emplace_back([this] { work(); });
  changed_.notify_one();
}

LoadQueue::Load LoadQueue::pop() {
  Load load = results_.front().get();
  results_.pop_front();
  return load;
}

void LoadQueue::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_closed_ || !waiting_.empty(); });
    if (is_closed_) return;
    auto task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace ptxrt::detail

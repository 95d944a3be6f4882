#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "family_state.hpp"

namespace ptxrt::detail {

/// Compiles and loads variants on other threads, ahead of their trials, and hands them back in
/// order.
class LoadQueue {
 public:
  struct Load {
    Variant variant;
    std::optional<Selection> kernel{};
    std::exception_ptr failure{};  ///< Set if `kernel` is not.
    double ms = 0;
  };

  LoadQueue(std::function<Selection(const Variant&)> load, std::size_t max_threads)
      : load_(std::move(load)), max_threads_(max_threads) {}
  LoadQueue(const LoadQueue&) = delete;
  LoadQueue(LoadQueue&&) = delete;
  LoadQueue& operator=(const LoadQueue&) = delete;
  LoadQueue& operator=(LoadQueue&&) = delete;

  /// Waits for the loads that have started, and drops the others.
  ~LoadQueue();

  void push(Variant variant);

  /// Waits for the oldest load.
  Load pop();

  [[nodiscard]] std::size_t size() const { return results_.size(); }

 private:
  void work();

  const support::ForkGuard working_;
  std::function<Selection(const Variant&)> load_;
  std::size_t max_threads_;
  std::deque<std::future<Load>> results_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<Load()>> waiting_;
  bool is_closed_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace ptxrt::detail

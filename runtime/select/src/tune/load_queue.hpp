#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "ptxrt/family.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::detail {

/// Compiles and loads variants on other threads, ahead of their trials.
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

  /// Waits for the loads that have started.
  ~LoadQueue();

  void push(Variant variant);

  /// The oldest load, if it ends within a moment. Once it has run for `patience_ms`, a later one
  /// that has ended will do.
  std::optional<Load> try_pop(double patience_ms);

  /// The loads that are running, each with its time so far.
  [[nodiscard]] std::vector<Load> running() const;

  /// Starts no further load.
  void close();

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    Load load;
    std::optional<support::Stopwatch> clock{};  ///< Since the load started.
    bool has_ended = false;
  };

  void work();

  std::function<Selection(const Variant&)> load_;
  std::size_t max_threads_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Entry> entries_;  ///< Oldest first. Only the owner's thread adds and removes them.
  bool is_closed_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace ptxrt::detail

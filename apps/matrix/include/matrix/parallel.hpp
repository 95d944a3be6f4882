#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace ptxrt::matrix {

/// Calls `work(first, end)` for each `piece` of [0, count), on all cores.
inline void in_parallel(std::size_t count, std::size_t piece,
                        const std::function<void(std::size_t, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_pieces = [&] {
    for (std::size_t first = 0; (first = next.fetch_add(piece)) < count;)
      work(first, std::min(count, first + piece));
  };
  const std::size_t threads =
      std::min<std::size_t>(std::thread::hardware_concurrency(), count / piece);
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < threads; ++i)
    others.push_back(std::async(std::launch::async, take_pieces));
  take_pieces();
  for (auto& other : others) other.get();
}

}  // namespace ptxrt::matrix

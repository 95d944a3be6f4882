#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace ptxrt::matrix {

/// Cuts [0, count) into chunks of `chunk_size`, and calls `work(first, end)` for each, on all
/// cores.
inline void parallel_for(std::size_t count, std::size_t chunk_size,
                         const std::function<void(std::size_t, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto run_chunks = [&] {
    for (std::size_t first = 0; (first = next.fetch_add(chunk_size)) < count;)
      work(first, std::min(count, first + chunk_size));
  };
  const std::size_t threads =
      std::min<std::size_t>(std::thread::hardware_concurrency(), count / chunk_size);
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < threads; ++i)
    others.push_back(std::async(std::launch::async, run_chunks));
  run_chunks();
  for (auto& other : others) other.get();
}

}  // namespace ptxrt::matrix

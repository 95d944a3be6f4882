#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace ptxrt::support {
namespace {

/// The extra threads of all calls, so that nested calls do not multiply.
std::atomic<std::size_t>& helper_count() {
  static constinit std::atomic<std::size_t> count = 0;
  return count;
}

}  // namespace

void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto work = [&] {
    for (std::size_t index = 0; (index = next++) < count;) {
      try {
        job(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };

  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < count) {
    try {
      if (++helper_count() < std::thread::hardware_concurrency()) {
        helpers.emplace_back([&] {
          work();
          --helper_count();
        });
        continue;
      }
    } catch (const std::system_error&) {
      // The process may have no further thread, so those that it has do the work.
    }
    --helper_count();
    break;
  }
  work();
  helpers.clear();
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace ptxrt::support

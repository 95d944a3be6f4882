#pragma once

#include <cstddef>
#include <functional>

namespace ptxrt::support {

/// Calls `job` for each index below `count`, on this thread and on as many others as there are
/// cores that no other call of this function uses. If jobs throw, no further job starts, and the
/// exception of the lowest index is rethrown.
void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace ptxrt::support

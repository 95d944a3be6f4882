#include "path_scheduler.hpp"

#include <algorithm>

namespace ptxrt::emulator {

void PathScheduler::add(const WarpPath& path) {
  const auto place = std::ranges::lower_bound(paths_, path.rank(), std::greater{}, &WarpPath::rank);
  if (place != paths_.end() && place->rank() == path.rank()) {
    place->lanes |= path.lanes;
  } else {
    paths_.insert(place, path);
  }
}

WarpPath PathScheduler::take() {
  if (paths_.empty()) resume_all();
  const WarpPath path = paths_.back();
  paths_.pop_back();
  ran_ |= path.lanes;
  if (paths_.empty()) waited_ = 0;
  return path;
}

void PathScheduler::resume_all() {
  for (const WarpPath& path : suspended_) add(path);
  suspended_.clear();
}

void PathScheduler::end_slice(bool polled) {
  // In time slices. It is long, since lanes that run ahead seldom reconverge before a barrier.
  constexpr unsigned starvation_limit = 256;
  resume_all();
  waited_ += polled ? starvation_limit / 4 : 1;
  if (waited_ < starvation_limit) return;
  const auto has_run = [this](const WarpPath& path) { return (path.lanes & ~ran_) == 0; };
  if (std::ranges::all_of(paths_, has_run)) {
    ran_ = 0;
  } else {
    std::ranges::copy_if(paths_, std::back_inserter(suspended_), has_run);
    std::erase_if(paths_, has_run);
  }
  waited_ = 0;
}

}  // namespace ptxrt::emulator

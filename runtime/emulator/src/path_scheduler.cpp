#include "path_scheduler.hpp"

#include <algorithm>

namespace ptxrt::emulator {

void ReadyPaths::add(const Path& path) {
  const auto place = std::ranges::lower_bound(paths_, path.rank(), std::greater{}, &Path::rank);
  if (place != paths_.end() && place->rank() == path.rank()) {
    place->lanes |= path.lanes;
  } else {
    paths_.insert(place, path);
  }
}

Path ReadyPaths::take() {
  if (paths_.empty()) wake();
  const Path path = paths_.back();
  paths_.pop_back();
  ran_ |= path.lanes;
  if (paths_.empty()) waited_ = 0;
  return path;
}

void ReadyPaths::wake() {
  for (const Path& path : resting_) add(path);
  resting_.clear();
}

void ReadyPaths::end_turn(bool polled) {
  // Patient, since lanes that go on alone seldom meet the others again before a barrier.
  constexpr unsigned patience = 256;
  wake();
  waited_ += polled ? patience / 4 : 1;
  if (waited_ < patience) return;
  const auto has_run = [this](const Path& path) { return (path.lanes & ~ran_) == 0; };
  if (std::ranges::all_of(paths_, has_run)) {
    ran_ = 0;
  } else {
    std::ranges::copy_if(paths_, std::back_inserter(resting_), has_run);
    std::erase_if(paths_, has_run);
  }
  waited_ = 0;
}

}  // namespace ptxrt::emulator

#include "tune/trial_log.hpp"

namespace ptxrt {

TuneReport replay_tuning(std::span<const Trial> recorded, const TuneOptions& options) {
  if (recorded.empty()) throw Error(ErrorKind::usage, "there are no recorded trials to search");
  detail::SpaceDefinition definition{.bases = {}};
  for (const Trial& trial : recorded) definition.bases.push_back(trial.variant);
  const detail::SearchSpace space(std::move(definition));
  detail::TrialLog log(space, options);
  while (log.has_room() && !log.is_over()) {
    const auto point = log.search().propose();
    if (!point) break;
    log.add(recorded[space.base_of(*point).value()]);
  }
  return log.report();
}

}  // namespace ptxrt

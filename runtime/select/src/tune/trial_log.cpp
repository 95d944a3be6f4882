#include "tune/trial_log.hpp"

#include <algorithm>

namespace ptxrt::detail {

TrialLog::TrialLog(const SearchSpace& space, const TuneOptions& options)
    : space_(space),
      options_(options),
      strategy_(strategy_for(space, options)),
      search_(make_search(strategy_, space, options.seed)) {
  if (!(options.budget_seconds > 0) || options.repeats == 0 ||
      !(options.tolerance.value_or(0) >= 0)) {
    throw Error(ErrorKind::usage,
                "tuning needs a budget and repeats above 0, and a tolerance of 0 or more");
  }
}

void TrialLog::take_over(Trial trial) {
  const bool is_measured = trial.status == TrialStatus::measured;
  note_compile(trial.variant, trial.compile_ms);
  search_->report(space_.find(trial.variant).value(),
                  is_measured ? std::optional(trial.ms) : std::nullopt);
  if (is_measured) best_ms_ = std::min(best_ms_, trial.ms);
  trial.number = trials_.size() + 1;
  trials_.push_back(std::move(trial));
}

void TrialLog::note_compile(const Variant& variant, double ms) {
  if (!options_.max_trials) search_->report_compile(space_.find(variant).value(), ms);
}

void TrialLog::add(Trial trial) {
  take_over(std::move(trial));
  if (!options_.progress) return;
  const std::uint64_t variants = space_.size().value_or(options_.max_trials.value_or(0));
  options_.progress(trials_.back(), trials_.size(),
                    std::min<std::uint64_t>(variants, options_.max_trials.value_or(variants)));
}

bool TrialLog::has_room(std::size_t pending) const {
  return !options_.max_trials || trials_.size() + pending < *options_.max_trials;
}

bool TrialLog::is_over() const {
  // The search for one variant that works outlasts the budget, but not without end.
  constexpr std::size_t max_trials_without_winner = 1000;
  return is_stopped() || (is_out_of_time() &&
                          (std::isfinite(best_ms_) || trials_.size() >= max_trials_without_winner));
}

TuneReport TrialLog::report() const {
  TuneReport report{.seconds = seconds(), .strategy = strategy_, .space = space_.size()};
  std::multimap<std::pair<TrialStatus, double>, const Trial*> ranked;
  for (const Trial& trial : trials_) ranked.emplace(std::pair(trial.status, trial.ms), &trial);
  for (const auto& [rank, trial] : ranked) report.trials.push_back(*trial);
  if (trials_.empty() || report.trials.front().status != TrialStatus::measured) return report;

  report.winner = {.variant = report.trials.front().variant, .ms = report.trials.front().ms};
  for (const Trial& trial : trials_)
    report.winner->trials.push_back(
        {trial.variant, trial.status, trial.ms, trial.reason, trial.number});
  return report;
}

}  // namespace ptxrt::detail

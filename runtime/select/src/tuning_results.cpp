#include <algorithm>
#include <utility>

#include "ptxrt/tuning.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

double factor_between(std::int64_t a, std::int64_t b) {
  return std::max(1.0, static_cast<double>(std::max(a, b))) /
         std::max(1.0, static_cast<double>(std::min(a, b)));
}

/// The product of the factors by which a problem's sizes differ from a winner's. nullopt if one of
/// them exceeds `reach`, or if the keys do not match.
std::optional<double> distance_to(const TuningWinner& winner, const Dim3& problem,
                                  const ProblemKeys& keys, double reach) {
  std::vector factors{factor_between(winner.problem.x, problem.x),
                      factor_between(winner.problem.y, problem.y),
                      factor_between(winner.problem.z, problem.z)};
  if (winner.keys.values().size() != keys.values().size()) return std::nullopt;
  for (const auto& [name, value] : keys.values()) {
    const auto tuned = winner.keys.values().find(name);
    if (tuned == winner.keys.values().end()) return std::nullopt;
    if (tuned->second == value) continue;
    const auto size = support::parse_number<std::int64_t>(value).value_or(0);
    const auto tuned_size = support::parse_number<std::int64_t>(tuned->second).value_or(0);
    if (size <= 0 || tuned_size <= 0) return std::nullopt;
    factors.push_back(factor_between(size, tuned_size));
  }
  double product = 1;
  for (const double factor : factors) product *= factor;
  return std::ranges::max(factors) <= reach ? std::optional(product) : std::nullopt;
}

/// One winner with the trials of both; nullopt if each rejected all that the other measured.
std::optional<TuningWinner> united(TuningWinner winner, const TuningWinner& other) {
  std::vector<Trial> trials;
  std::map<Variant::Values, std::size_t> places;
  const auto add = [&](const Trial& trial) {
    const auto [place, is_new] = places.try_emplace(trial.variant.values(), trials.size());
    if (is_new) trials.push_back(trial);
    Trial& kept = trials[place->second];
    const bool is_rejection = trial.status != TrialStatus::measured;
    if (kept.status == TrialStatus::measured && (is_rejection || trial.ms < kept.ms)) kept = trial;
    kept.number = place->second + 1;
  };
  for (const TuningWinner* each : {&std::as_const(winner), &other}) {
    for (const Trial& trial : each->trials) add(trial);
    add({each->variant, TrialStatus::measured, each->ms});
  }
  const Trial& fastest = *std::ranges::min_element(
      trials, {}, [](const Trial& trial) { return std::pair(trial.status, trial.ms); });
  if (fastest.status != TrialStatus::measured) return std::nullopt;
  winner.variant = fastest.variant;
  winner.ms = fastest.ms;
  if (winner.setup_digest != other.setup_digest) winner.setup_digest.clear();
  winner.trials = std::move(trials);
  return winner;
}

}  // namespace

TuningResults::Subject TuningResults::subject_of(const TuningWinner& winner) {
  const Dim3& size = winner.problem;
  return {winner.family, winner.device, winner.arch, winner.emulated,
          size.x,        size.y,        size.z,      winner.keys.values()};
}

void TuningResults::append(TuningWinner winner) {
  places_.emplace(subject_of(winner), winners_.size());
  winners_.push_back(std::move(winner));
}

void TuningResults::add(TuningWinner winner) {
  const Subject subject = subject_of(winner);
  if (places_.count(subject) > 1) {
    places_.clear();
    for (TuningWinner& old : std::exchange(winners_, {})) {
      if (subject_of(old) != subject) append(std::move(old));
    }
  }
  const auto place = places_.find(subject);
  if (place == places_.end()) return append(std::move(winner));
  winners_[place->second] = std::move(winner);
}

void TuningResults::merge(const TuningResults& other) {
  for (const TuningWinner& winner : other.winners_) {
    const auto [first, last] = places_.equal_range(subject_of(winner));
    const auto same_code = std::find_if(first, last, [&](const auto& place) {
      return winners_[place.second].code_digest == winner.code_digest;
    });
    if (same_code == last) {
      append(winner);
    } else if (TuningWinner& own = winners_[same_code->second]; own != winner) {
      auto both = united(own, winner);
      if (!both) {
        throw Error(ErrorKind::usage,
                    "two tunings of " + winner.family + " for " + to_string(winner.problem) +
                        " cannot be merged: each rejected every variant that the other measured");
      }
      own = std::move(*both);
    }
  }
}

std::vector<const TuningWinner*> TuningResults::find_nearest(std::string_view family,
                                                             const Device& device,
                                                             const Dim3& problem, double reach,
                                                             const ProblemKeys& keys) const {
  std::multimap<std::pair<bool, double>, const TuningWinner*> ranked;
  for (const TuningWinner& winner : winners_) {
    if (winner.family != family || winner.arch.number != device.arch().number ||
        winner.emulated != device.is_emulated())
      continue;
    if (const auto distance = distance_to(winner, problem, keys, reach))
      ranked.emplace(std::pair(winner.device != device.name(), *distance), &winner);
  }
  std::vector<const TuningWinner*> found;
  for (const auto& [rank, winner] : ranked) found.push_back(winner);
  return found;
}

std::vector<TuningWinner> TuningResults::nearest(std::string_view family, const Device& device,
                                                 const Dim3& problem, double reach,
                                                 const ProblemKeys& keys) const {
  std::vector<TuningWinner> found;
  for (const TuningWinner* winner : find_nearest(family, device, problem, reach, keys))
    found.push_back(*winner);
  return found;
}

}  // namespace ptxrt

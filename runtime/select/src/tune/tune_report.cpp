#include <algorithm>
#include <ostream>

#include "ptxrt/tuning.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {

using support::format;

namespace {

constexpr auto strategy_names =
    std::to_array<std::string_view>({"auto", "exhaustive", "random", "bayesian"});

/// Prints the first `most` trials of each status.
void print_rows(std::ostream& out, const std::vector<Trial>& trials, std::size_t most) {
  std::map<TrialStatus, std::size_t> counts;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    if (trial.status == TrialStatus::out_of_time) continue;
    const std::size_t rank = ++counts[trial.status];
    const bool is_last = i + 1 == trials.size() || trials[i + 1].status != trial.status;
    if (rank > most) {
      if (is_last) out << format("\n{:27}and {} more like these", "", rank - most);
    } else if (trial.status == TrialStatus::measured) {
      out << format("\n{:4}{:12.4f}{:8.2f}x  {}", rank, trial.ms, trial.ms / trials.front().ms,
                    to_string(trial.variant));
    } else {
      out << format("\n{:>4}{:23}{}", "-", "", to_string(trial));
    }
  }
}

}  // namespace

std::string_view to_string(TrialStatus status) {
  constexpr auto names =
      std::to_array<std::string_view>({"measured", "wrong_result", "cannot_launch",
                                       "does_not_compile", "out_of_time", "faulted", "timed_out"});
  return names.at(static_cast<std::size_t>(status));
}

std::string_view to_string(SearchStrategy strategy) {
  return strategy_names.at(static_cast<std::size_t>(strategy));
}

SearchStrategy strategy_named(std::string_view name) {
  const auto* found = std::ranges::find(strategy_names, name);
  if (found != strategy_names.end())
    return static_cast<SearchStrategy>(found - strategy_names.begin());
  throw Error(ErrorKind::usage, format("the strategy '{}' is not one of {}", support::excerpt(name),
                                       support::join(strategy_names, ", ")));
}

std::string to_string(const Trial& trial) {
  if (trial.status == TrialStatus::measured)
    return format("{}: {:.4g} ms", to_string(trial.variant), trial.ms);
  return format("{}: {}{}{}", to_string(trial.variant),
                support::replaced(std::string(to_string(trial.status)), "_", " "),
                trial.reason.empty() ? "" : ": ", trial.reason);
}

std::ostream& operator<<(std::ostream& out, const TuneReport& report) {
  const auto count = [&](TrialStatus status) -> std::size_t {
    return std::ranges::count(report.trials, status, &Trial::status);
  };
  const std::size_t late = count(TrialStatus::out_of_time);
  constexpr std::size_t max_whole_table = 100;
  out << "rank          ms  vs best  variant";
  print_rows(out, report.trials,
             report.trials.size() - late <= max_whole_table ? max_whole_table : 10);

  out << format("\nmeasured {} of {} in {:.1f} s", count(TrialStatus::measured),
                support::count_of(report.trials.size(), "variant"), report.seconds);
  if (report.space != report.trials.size()) {
    out << format("; the {} search chose them from {}", to_string(report.strategy),
                  report.space ? std::to_string(*report.space) : "more than it could count");
  }
  if (report.resumed != 0) out << format("; {} were resumed from an earlier run", report.resumed);
  if (late != 0) out << format("; the budget left no time for {}", late);
  if (report.reference) out << "; results were compared with those of " << *report.reference;
  if (!report.warning.empty())
    out << "\nwarning: " << support::replaced(report.warning, "\n", "\nwarning: ");
  return out;
}

}  // namespace ptxrt

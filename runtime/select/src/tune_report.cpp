#include <algorithm>
#include <ostream>

#include "ptxrt/tuning.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {

using support::format;

std::string_view to_string(TrialStatus status) {
  constexpr std::array<std::string_view, 5> names{"measured", "wrong_result", "cannot_launch",
                                                  "does_not_compile", "out_of_time"};
  return names.at(static_cast<std::size_t>(status));
}

std::string to_string(const Trial& trial) {
  if (trial.status == TrialStatus::measured)
    return format("{}: {:.4g} ms", to_string(trial.variant), trial.ms);
  return format("{}: {}{}{}", to_string(trial.variant),
                support::replaced(std::string(to_string(trial.status)), "_", " "),
                trial.reason.empty() ? "" : ": ", trial.reason);
}

std::ostream& operator<<(std::ostream& out, const TuneReport& report) {
  out << "rank          ms  vs best  variant";
  std::size_t rank = 0;
  for (const Trial& trial : report.trials) {
    if (trial.status == TrialStatus::measured) {
      out << format("\n{:4}{:12.4f}{:8.2f}x  {}", ++rank, trial.ms,
                    trial.ms / report.trials.front().ms, to_string(trial.variant));
    } else if (trial.status != TrialStatus::out_of_time) {
      out << format("\n{:>4}{:23}{}", "-", "", to_string(trial));
    }
  }
  out << format("\nmeasured {} of {} in {:.1f} s", rank,
                support::count_of(report.trials.size(), "variant"), report.seconds);
  const auto late = std::ranges::count(report.trials, TrialStatus::out_of_time, &Trial::status);
  if (late != 0) out << format("; the budget left no time for {}", late);
  if (report.reference) out << "; results were compared with those of " << *report.reference;
  if (!report.warning.empty()) out << "\nwarning: " << report.warning;
  return out;
}

}  // namespace ptxrt

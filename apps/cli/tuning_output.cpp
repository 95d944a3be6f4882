#include "tuning_output.hpp"

#include <unistd.h>

#include <iostream>

#include "json.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {

void show_progress(const Trial& trial, std::size_t done, std::size_t total) {
  const std::string line = support::format(
      "[{}/{}] {}", done, total != 0 ? std::to_string(total) : "?", to_string(trial));
  if (isatty(STDERR_FILENO) == 0) {
    std::cerr << line << '\n';
  } else {
    std::cerr << "\r\033[K" << line.substr(0, 79) << '\r';
  }
}

void show(const TuneReport& report, Output& output) {
  if (isatty(STDERR_FILENO) != 0) std::cerr << "\033[K";
  output.text << report << '\n';
  const auto& winner = report.winner;
  output.json["winner"] =
      winner ? Json{{"variant", winner->variant.values()}, {"ms", winner->ms}} : Json();
  Json& trials = output.json["trials"] = Json::array();
  for (const Trial& trial : report.trials) {
    if (trial.status == TrialStatus::out_of_time) continue;
    trials.push_back({{"variant", trial.variant.values()},
                      {"status", to_string(trial.status)},
                      {"ms", trial.status == TrialStatus::measured ? Json(trial.ms) : Json()},
                      {"reason", trial.reason},
                      {"number", trial.number}});
  }
  output.json["reference"] = report.reference ? Json(report.reference->values()) : Json();
  output.json["warning"] = report.warning;
  output.json["strategy"] = to_string(report.strategy);
  output.json["space"] = or_null(report.space);
  output.json["resumed"] = report.resumed;
}

std::vector<const Trial*> in_search_order(const TuneReport& report) {
  std::vector<const Trial*> tried(report.trials.size());
  for (const Trial& trial : report.trials) {
    if (trial.number != 0) tried.at(trial.number - 1) = &trial;
  }
  std::erase(tried, nullptr);
  return tried;
}

TuningResults results_to_add_to(const std::string& path) {
  if (!path.empty()) static_cast<void>(support::OutputFile(path));
  const bool has_content = support::is_file(path) && std::filesystem::file_size(path) != 0;
  return has_content ? TuningResults::read(path) : TuningResults{};
}

void require_savable(const FamilyDefinition& definition, const ProblemKeys& keys) {
  const std::string& family = definition.name.empty() ? definition.kernel : definition.name;
  for (const auto& [name, values] : definition.parameters) {
    for (const Setting& value : values) {
      TuningResults results;
      results.add({.family = family, .variant = {{name, value}}, .keys = keys});
      static_cast<void>(results.to_json());
    }
  }
}

void update_results(const std::string& path, const std::function<void(TuningResults&)>& change) {
  std::optional<support::FileLock> lock;
  if (support::is_file(path) || !std::filesystem::exists(path))
    lock.emplace(path + ".ptxrt-lock", std::chrono::seconds(30));
  TuningResults results = results_to_add_to(path);
  change(results);
  results.write(path);
}

void add_winner(const TuneReport& report, const std::string& path) {
  if (path.empty() || !report.winner) return;
  update_results(path, [&](TuningResults& results) { results.add(*report.winner); });
}

}  // namespace ptxrt::cli

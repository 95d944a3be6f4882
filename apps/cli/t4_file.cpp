#include "t4_file.hpp"

#include <algorithm>
#include <cmath>

#include "json_file.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "tuning_output.hpp"

namespace ptxrt::cli {
namespace {

/// A name that several statuses have is read as the first.
constexpr std::array<std::pair<std::string_view, TrialStatus>, 6> invalidities{{
    {"correct", TrialStatus::measured},
    {"correctness", TrialStatus::wrong_result},
    {"compile", TrialStatus::does_not_compile},
    {"runtime", TrialStatus::cannot_launch},
    {"runtime", TrialStatus::faulted},
    {"timeout", TrialStatus::timed_out},
}};

double milliseconds_in(const JsonField& unit) {
  // The public recordings spell it "miliseconds".
  const std::string name = support::lower_case(unit.text());
  if (name == "ms" || name.starts_with("mil")) return 1;
  if (name == "us" || name == "µs" || name.starts_with("micro")) return 1e-3;
  if (name == "ns" || name.starts_with("nano")) return 1e-6;
  if (name == "s" || name.starts_with("sec")) return 1e3;
  unit.refuse("must be a unit of time, such as \"milliseconds\"");
}

std::optional<double> mean_of(const std::vector<JsonField>& numbers) {
  double sum = 0;
  for (const JsonField& number : numbers) sum += number.number();
  return numbers.empty() ? std::nullopt : std::optional(sum / static_cast<double>(numbers.size()));
}

class T4Reader {
 public:
  explicit T4Reader(const std::string& path) : path_(path) {}

  std::vector<Trial> read() {
    constexpr std::size_t max_bytes = std::size_t{1} << 30U;
    const Json rest =
        read_json_file(path_, max_bytes, [&](const std::string& key, const Json& json) {
          if (key == "results") add({json, path_, support::format("results[{}]", count_++)});
        });
    const JsonField file(rest, path_);
    if (!rest.contains("results")) file.refuse("is not in the T4 format: it lacks \"results\"");
    if (!file.items("results").empty()) file["results"].refuse("must hold only objects");
    if (trials_.empty()) file.refuse("has no results to search");
    if (file.has("metadata") && file["metadata"].has("timeunit")) {
      const double factor = milliseconds_in(file["metadata"]["timeunit"]);
      for (const std::size_t index : in_files_unit_) trials_[index].ms *= factor;
    }
    return std::move(trials_);
  }

 private:
  void add(const JsonField& result) {
    const std::string invalidity = result["invalidity"].text();
    if (invalidity == "constraints") return;
    const auto* known = std::ranges::find_if(
        invalidities, [&](const auto& entry) { return entry.first == invalidity; });
    if (known == invalidities.end())
      result["invalidity"].refuse(
          "must be one of correct, correctness, compile, runtime, timeout and constraints");

    Trial trial{.status = known->second};
    const JsonField configuration = result["configuration"];
    if (!configuration.json().is_object()) configuration.refuse("must be an object");
    for (const auto& [name, value] : configuration.json().items())
      trial.variant.set(support::printable(name),
                        support::printable(JsonField(value, path_).as_written()));
    if (trial.status == TrialStatus::measured) {
      const auto time = time_of(result);
      if (time && (*time <= 0 || !std::isfinite(*time)))
        result.refuse("has a time that is not above 0");
      trial.ms = time.value_or(0);
      if (!time) trial.status = TrialStatus::cannot_launch;
    }
    trials_.push_back(std::move(trial));
  }

  /// nullopt where the name of an error stands for the time, as Kernel Tuner writes it.
  std::optional<double> time_of(const JsonField& result) {
    for (const JsonField& measurement : result.items("measurements")) {
      if (support::lower_case(measurement.text_or("name", "")) != "time") continue;
      const JsonField value = measurement["value"];
      const auto time = value.json().is_array() ? mean_of(measurement.items("value"))
                                                : support::parse_number<double>(value.as_written());
      if (!time && !support::is_identifier(value.as_written())) value.refuse("must be a number");
      if (!time) return std::nullopt;
      if (!measurement.text_or("unit", "").empty())
        return *time * milliseconds_in(measurement["unit"]);
      in_files_unit_.push_back(trials_.size());
      return time;
    }
    const auto time =
        result.has("times") ? mean_of(result["times"].items("runtimes")) : std::nullopt;
    if (!time) result.refuse("has neither a measurement named \"time\" nor \"runtimes\"");
    in_files_unit_.push_back(trials_.size());
    return time;
  }

  const std::string& path_;
  std::size_t count_ = 0;
  std::vector<Trial> trials_;
  std::vector<std::size_t> in_files_unit_;  ///< The trials whose times name no unit of their own.
};

/// A number if it reads back as the same text, and otherwise a string.
Json typed(const std::string& setting) {
  if (const auto whole = support::parse_number<std::int64_t>(setting);
      whole && std::to_string(*whole) == setting)
    return *whole;
  const auto real = support::parse_number<double>(setting);
  return real && Json(*real).dump() == setting ? Json(*real) : Json(setting);
}

std::string t4_line(const Trial& trial) {
  const bool is_measured = trial.status == TrialStatus::measured;
  const auto* known = std::ranges::find_if(
      invalidities, [&](const auto& entry) { return entry.second == trial.status; });
  Json result = Json::object();
  Json& configuration = result["configuration"] = Json::object();
  for (const auto& [name, value] : trial.variant.values()) configuration[name] = typed(value);
  result["times"]["compilation_time"] = trial.compile_ms;
  result["times"]["runtimes"] = trial.runs_ms;
  result["invalidity"] = known->first;
  result["correctness"] = is_measured ? 1 : 0;
  Json& measurements = result["measurements"] = Json::array();
  if (is_measured) measurements.push_back({{"name", "time"}, {"value", trial.ms}, {"unit", "ms"}});
  result["objectives"].push_back("time");
  return "\n    " + result.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::vector<Trial> read_t4(const std::string& path) { return T4Reader(path).read(); }

std::string t4_text(const TuneReport& report) {
  return support::format(
      "{{\n  \"schema_version\": \"1.0.0\",\n  \"metadata\": {{\"timeunit\": \"milliseconds\"}},\n"
      "  \"results\": [{}\n  ]\n}}\n",
      support::join(in_search_order(report), ",",
                    [](const Trial* trial) { return t4_line(*trial); }));
}

}  // namespace ptxrt::cli

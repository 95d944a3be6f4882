// The JSON form of TuningResults.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "ptxrt/tuning.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using Json = nlohmann::ordered_json;
using support::format;

constexpr std::string_view format_name = "ptxrt tuning";
constexpr int newest_format = 2;
constexpr std::size_t max_file_bytes = std::size_t{256} << 20U;

/// Reads a winner or a trial, and says which in each error.
class RecordReader {
 public:
  RecordReader(const Json& json, const std::string& file, std::string place)
      : json_(json), file_(file), place_(std::move(place)) {}

  [[nodiscard]] TuningWinner winner() const {
    const auto arch = Arch::parse(text("arch"));
    if (!arch) refuse("arch", "an architecture such as \"sm_90\"");
    return {.family = text("family"),
            .device = text("device"),
            .arch = *arch,
            .emulated = field("emulated", &Json::is_boolean, "true or false"),
            .problem = problem(),
            .variant = values("variant"),
            .ms = field("ms", &Json::is_number, "a number"),
            .keys = json_.contains("keys") ? values("keys") : ProblemKeys(),
            .code_digest = text_if_any("code_digest"),
            .setup_digest = text_if_any("setup_digest"),
            .trials = trials()};
  }

 private:
  [[noreturn]] void refuse(std::string_view key, std::string_view expected) const {
    throw InputError(file_, 0, format("in {}, \"{}\" must be {}", place_, key, expected));
  }

  const Json& field(const char* key, bool (Json::*is_right)() const,
                    std::string_view expected) const {
    if (!json_.contains(key) || !(json_[key].*is_right)()) refuse(key, expected);
    return json_[key];
  }

  std::string text(const char* key) const { return field(key, &Json::is_string, "a string"); }

  std::string text_if_any(const char* key) const { return json_.contains(key) ? text(key) : ""; }

  [[nodiscard]] Dim3 problem() const {
    constexpr std::string_view expected = "three whole numbers";
    const Json& sizes = field("problem", &Json::is_array, expected);
    const auto is_whole = [](const Json& size) { return size.is_number_integer(); };
    if (sizes.size() != 3 || !std::all_of(sizes.begin(), sizes.end(), is_whole))
      refuse("problem", expected);
    return {sizes[0].get<std::int64_t>(), sizes[1].get<std::int64_t>(),
            sizes[2].get<std::int64_t>()};
  }

  Variant values(const char* key) const {
    constexpr std::string_view expected = "an object of strings or whole numbers";
    Variant variant;
    for (const auto& [name, value] : field(key, &Json::is_object, expected).items()) {
      if (!value.is_string() && !value.is_number_integer()) refuse(key, expected);
      variant.set(name, value.is_string() ? value.get<std::string>() : value.dump());
    }
    return variant;
  }

  [[nodiscard]] std::vector<Trial> trials() const {
    std::vector<Trial> all;
    if (!json_.contains("trials")) return all;
    for (const Json& json : field("trials", &Json::is_array, "an array")) {
      const std::size_t number = all.size() + 1;
      all.push_back(RecordReader(json, file_, format("trial {} of {}", number, place_)).trial());
      all.back().number = number;
    }
    return all;
  }

  [[nodiscard]] Trial trial() const {
    Trial trial{.variant = values("variant"), .status = status(), .reason = text_if_any("reason")};
    if (trial.status == TrialStatus::measured) trial.ms = field("ms", &Json::is_number, "a number");
    return trial;
  }

  [[nodiscard]] TrialStatus status() const {
    const std::string name = text("status");
    for (int index = 0; index <= static_cast<int>(TrialStatus::timed_out); ++index) {
      if (to_string(static_cast<TrialStatus>(index)) == name)
        return static_cast<TrialStatus>(index);
    }
    refuse("status", R"(a trial's status, such as "measured" or "wrong_result")");
  }

  const Json& json_;
  const std::string& file_;
  std::string place_;
};

/// The deepest nesting of brackets. The parser could tell it through a callback, but is then
/// quadratic in the length of an array.
int nesting_depth(std::string_view json) {
  int depth = 0;
  int deepest = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (!in_string && (c == '[' || c == '{')) deepest = std::max(deepest, ++depth);
    if (!in_string && (c == ']' || c == '}')) --depth;
  }
  return deepest;
}

Json parse_json(std::string_view text, const std::string& name) {
  if (nesting_depth(text) > 32)
    throw InputError(name, 0, "the JSON is nested too deeply for tuning results");
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    std::string_view reason = error.what();
    support::take_until(reason, ']');
    throw InputError(name, 0, format("not JSON:{}", reason));
  }
}

/// Throws for text that is not UTF-8: with the bytes replaced, the saved winner would never match
/// its family again.
std::string dumped(const Json& json, const std::string& family, const Variant& variant) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Error(ErrorKind::usage,
                format("tuning results cannot hold '{}' with '{}': the text is not UTF-8",
                       support::excerpt(family, 80), support::excerpt(to_string(variant), 80)));
  }
}

std::string line_of(const Trial& trial, const std::string& family) {
  Json json{{"variant", trial.variant.values()}, {"status", to_string(trial.status)}};
  if (trial.status == TrialStatus::measured) json["ms"] = trial.ms;
  std::string line = "\n      " + dumped(json, family, trial.variant);
  if (trial.reason.empty()) return line;
  // A reason may quote a file's name, which nothing is matched against.
  return format(R"({},"reason":{}}})", line.substr(0, line.size() - 1),
                Json(trial.reason).dump(-1, ' ', false, Json::error_handler_t::replace));
}

/// A line for the winner and one for each trial, which suits version control.
std::string lines_of(const TuningWinner& winner) {
  Json json{{"family", winner.family},
            {"device", winner.device},
            {"arch", to_string(winner.arch)},
            {"emulated", winner.emulated},
            {"problem", {winner.problem.x, winner.problem.y, winner.problem.z}},
            {"variant", winner.variant.values()},
            {"ms", winner.ms}};
  if (!winner.keys.values().empty()) json["keys"] = winner.keys.values();
  if (!winner.code_digest.empty()) json["code_digest"] = winner.code_digest;
  if (!winner.setup_digest.empty()) json["setup_digest"] = winner.setup_digest;
  std::string line = "\n    " + dumped(json, winner.family, winner.variant);
  if (winner.trials.empty()) return line;
  return format(R"({},"trials":[{}]}})", line.substr(0, line.size() - 1),
                support::join(winner.trials, ",",
                              [&](const Trial& trial) { return line_of(trial, winner.family); }));
}

bool fits_format_one(const TuningWinner& winner) {
  return winner.keys.values().empty() && winner.code_digest.empty() &&
         winner.setup_digest.empty() && winner.trials.empty();
}

}  // namespace

TuningResults TuningResults::read(const std::filesystem::path& path) {
  return from_json(support::without_byte_order_mark(support::read_file(path, max_file_bytes)),
                   path);
}

TuningResults TuningResults::from_json(std::string_view text, const std::string& name) {
  Json json = parse_json(text, name);
  if (!json.is_object() || json["format"] != format_name || !json["version"].is_number_integer()) {
    throw InputError(
        name, 0,
        format(R"(not tuning results: it lacks "format": "{}" or its "version")", format_name));
  }
  if (json["version"] < 1 || json["version"] > newest_format) {
    throw InputError(name, 0,
                     format("the file is of version {}, but ptxrt {} reads only versions 1 to {}",
                            json["version"].dump(), library_version(), newest_format));
  }
  if (!json["winners"].is_array()) throw InputError(name, 0, "\"winners\" must be an array");
  TuningResults results;
  for (const Json& winner : json["winners"]) {
    results.append(
        RecordReader(winner, name, format("winner {}", results.winners_.size() + 1)).winner());
  }
  return results;
}

void TuningResults::write(const std::filesystem::path& path) const {
  const std::string text = to_json();
  if (text.size() > max_file_bytes) {
    throw InputError(
        path, 0,
        format("the results take {}, but a tuning file can hold only {}",
               support::human_bytes(text.size()), support::human_bytes(max_file_bytes)));
  }
  support::write_file(path, text);
}

std::string TuningResults::to_json() const {
  return format("{{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"winners\": [{}\n  ]\n}}\n",
                format_name, std::ranges::all_of(winners_, fits_format_one) ? 1 : newest_format,
                support::join(winners_, ",", lines_of));
}

}  // namespace ptxrt

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "ptxrt/tuning.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using Json = nlohmann::ordered_json;
using support::format;

constexpr std::string_view format_name = "ptxrt tuning";
constexpr int format_version = 1;
constexpr std::size_t max_file_bytes = std::size_t{64} << 20U;

/// Reads one winner, and gives its number in each error.
class WinnerReader {
 public:
  WinnerReader(const Json& json, const std::string& file, std::size_t number)
      : json_(json), file_(file), number_(number) {}

  [[nodiscard]] TuningWinner read() const {
    const auto arch = Arch::parse(text("arch"));
    if (!arch) refuse("arch", "an architecture such as \"sm_90\"");
    return {.family = text("family"),
            .device = text("device"),
            .arch = *arch,
            .emulated = field("emulated", &Json::is_boolean, "true or false"),
            .problem = problem(),
            .variant = variant(),
            .ms = field("ms", &Json::is_number, "a number")};
  }

 private:
  [[noreturn]] void refuse(std::string_view key, std::string_view expected) const {
    throw InputError(file_, 0, format("in winner {}, \"{}\" must be {}", number_, key, expected));
  }

  const Json& field(const char* key, bool (Json::*is_right)() const,
                    std::string_view expected) const {
    if (!json_.contains(key) || !(json_[key].*is_right)()) refuse(key, expected);
    return json_[key];
  }

  std::string text(const char* key) const { return field(key, &Json::is_string, "a string"); }

  [[nodiscard]] Dim3 problem() const {
    constexpr std::string_view expected = "three whole numbers";
    const Json& sizes = field("problem", &Json::is_array, expected);
    const auto is_whole = [](const Json& size) { return size.is_number_integer(); };
    if (sizes.size() != 3 || !std::all_of(sizes.begin(), sizes.end(), is_whole))
      refuse("problem", expected);
    return {sizes[0].get<std::int64_t>(), sizes[1].get<std::int64_t>(),
            sizes[2].get<std::int64_t>()};
  }

  [[nodiscard]] Variant variant() const {
    constexpr std::string_view expected = "an object of strings or whole numbers";
    Variant variant;
    for (const auto& [name, value] : field("variant", &Json::is_object, expected).items()) {
      if (!value.is_string() && !value.is_number_integer()) refuse("variant", expected);
      variant.set(name, value.is_string() ? value.get<std::string>() : value.dump());
    }
    return variant;
  }

  const Json& json_;
  const std::string& file_;
  std::size_t number_;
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

/// The factor by which two problems differ, in each of their three sizes.
std::array<double, 3> factors(const Dim3& a, const Dim3& b) {
  const auto apart = [](std::int64_t x, std::int64_t y) {
    return std::max(1.0, static_cast<double>(std::max(x, y))) /
           std::max(1.0, static_cast<double>(std::min(x, y)));
  };
  return {apart(a.x, b.x), apart(a.y, b.y), apart(a.z, b.z)};
}

double distance(const Dim3& a, const Dim3& b) {
  const auto [x, y, z] = factors(a, b);
  return x * y * z;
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
  if (json["version"] != format_version) {
    throw InputError(name, 0,
                     format("the file is of version {}, but ptxrt {} reads only version {}",
                            json["version"].dump(), library_version(), format_version));
  }
  if (!json["winners"].is_array()) throw InputError(name, 0, "\"winners\" must be an array");
  TuningResults results;
  for (const Json& winner : json["winners"]) {
    results.append(WinnerReader(winner, name, results.winners_.size() + 1).read());
  }
  return results;
}

void TuningResults::write(const std::filesystem::path& path) const {
  support::write_file(path, to_json());
}

std::string TuningResults::to_json() const {
  // A line for each winner, which suits version control.
  const auto lines = support::join(winners_, ",", [](const TuningWinner& winner) {
    const Json json{{"family", winner.family},
                    {"device", winner.device},
                    {"arch", to_string(winner.arch)},
                    {"emulated", winner.emulated},
                    {"problem", {winner.problem.x, winner.problem.y, winner.problem.z}},
                    {"variant", winner.variant.values()},
                    {"ms", winner.ms}};
    try {
      return "\n    " + json.dump();
    } catch (const Json::type_error&) {
      // With the bytes replaced, the saved winner would never match its family again.
      throw Error(
          ErrorKind::usage,
          support::format("tuning results cannot hold '{}' with '{}': the text is not UTF-8",
                          support::excerpt(winner.family, 80),
                          support::excerpt(to_string(winner.variant), 80)));
    }
  });
  return format("{{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"winners\": [{}\n  ]\n}}\n",
                format_name, format_version, lines);
}

TuningResults::Subject TuningResults::subject_of(const TuningWinner& winner) {
  const Dim3& size = winner.problem;
  return {winner.family, winner.device, winner.arch, winner.emulated, size.x, size.y, size.z};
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

std::vector<TuningWinner> TuningResults::nearest(std::string_view family, const Device& device,
                                                 const Dim3& problem, double reach) const {
  std::vector<TuningWinner> found;
  std::ranges::copy_if(winners_, std::back_inserter(found), [&](const TuningWinner& winner) {
    return winner.family == family && winner.arch.number == device.arch().number &&
           winner.emulated == device.is_emulated() &&
           std::ranges::max(factors(winner.problem, problem)) <= reach;
  });
  std::ranges::stable_sort(found, {}, [&](const TuningWinner& winner) {
    return std::pair(winner.device != device.name(), distance(winner.problem, problem));
  });
  return found;
}

}  // namespace ptxrt

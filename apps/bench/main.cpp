// ptxrt-bench: each figure beside its peer's, from the same process and the same data.
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "bench.hpp"
#include "chart.hpp"
#include "probe.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::bench {
namespace {

using Json = nlohmann::ordered_json;
using support::format;

struct Suite {
  std::string_view name;
  void (*run)(const Report&) = nullptr;
  void (*run_seeded)(const Report&, std::uint64_t) = nullptr;
};

constexpr auto suites = std::to_array<Suite>({
    {"sgemm", sgemm_suite},
    {"dgemm", dgemm_suite},
    {"dgemm-structured", dgemm_structured_suite},
    {"mixed", mixed_suite},
    {"structured", structured_suite},
    {.name = "drawn", .run_seeded = drawn_suite},
    {"batched", batched_suite},
    {.name = "drawn-batched", .run_seeded = drawn_batched_suite},
    {"spotrf", spotrf_suite},
    {"dpotrf", dpotrf_suite},
    {"potrf-kinds", potrf_kinds_suite},
    {"potrs", potrs_suite},
    {"potrf-batched", potrf_batched_suite},
    {"potrs-batched", potrs_batched_suite},
    {"trsm", trsm_suite},
    {"syrk", syrk_suite},
    {"potri", potri_suite},
    {"posv-mixed", posv_mixed_suite},
    {"dpotrf-large", dpotrf_large_suite},
    {.name = "lapack-drawn", .run_seeded = lapack_drawn_suite},
    {"lapack-kinds", lapack_kinds_suite},
    {"stream", stream_suite},
    {"launch", launch_suite},
    {"warm-load", warm_load_suite},
    {"first-call", first_call_suite},
    {"signatures", signatures_suite},
    {"images", images_suite},
    {"files", files_suite},
    {"emulator", emulator_suite},
});

std::string usage() {
  return format(
      "usage: ptxrt-bench [SUITE...] [--seed S] [--json]\n"
      "       ptxrt-bench --chart RESULTS.json > CHART.svg\n"
      "suites: {} (all by default); PTXRT_DEVICE chooses the GPU",
      support::join(suites, ", ", [](const Suite& suite) { return suite.name; }));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

Json to_json(const Row& row) {
  Json json{
      {"case", row.name}, {"peer", row.peer}, {"ours_ms", row.ours_ms}, {"peer_ms", row.peer_ms}};
  if (row.ours_error) json["ours_error"] = *row.ours_error;
  if (row.peer_error) json["peer_error"] = *row.peer_error;
  for (const auto& [key, label] : row.labels) json[key] = label;
  for (const auto& [key, figure] : row.figures) json[key] = figure;
  return json;
}

std::string to_text(const Row& row) {
  std::string text = format("{:<26}{:>10.4g} ms, {} {:.4g} ms: {:.3f}x", row.name, row.ours_ms,
                            row.peer, row.peer_ms, row.peer_ms / row.ours_ms);
  if (row.ours_error) text += format(", error {:.1e}", *row.ours_error);
  if (row.peer_error) text += format(" against {:.1e}", *row.peer_error);
  for (const auto& [key, label] : row.labels) text += format(", {} {}", key, label);
  for (const auto& [key, figure] : row.figures) text += format(", {} {:.4g}", key, figure);
  return text;
}

/// Removes `--seed S` from the arguments, and returns S, or 1 without it.
std::uint64_t take_seed(std::vector<std::string_view>& arguments) {
  const auto flag = std::ranges::find(arguments, "--seed");
  if (flag == arguments.end()) return 1;
  const auto seed =
      flag + 1 == arguments.end() ? std::nullopt : support::parse_number<std::uint64_t>(flag[1]);
  if (!seed) throw Error(ErrorKind::usage, "--seed needs a whole number that is not negative");
  arguments.erase(flag, flag + 2);
  return *seed;
}

/// Returns whether every result was right.
bool run(std::vector<std::string_view> names, Json& json, std::ostream& text) {
  const std::uint64_t seed = take_seed(names);
  std::vector<Suite> chosen;
  for (const auto name : names) {
    const auto* suite = std::ranges::find(suites, name, &Suite::name);
    if (suite == suites.end()) {
      throw Error(ErrorKind::usage, format("'{}' is not a suite\n{}", name, usage()));
    }
    chosen.push_back(*suite);
  }
  if (chosen.empty()) chosen.assign(suites.begin(), suites.end());

  const auto gpus = Device::all();
  json["device"] = gpus.empty() ? "none" : Device::preferred().name();
  json["rows"] = Json::array();
  text << "device: " << json["device"].get<std::string>()
       << "; ratios are the peer's time over ours\n";
  bool all_right = true;
  for (const Suite& suite : chosen) {
    const Report report = [&](const Row& row) {
      json["rows"].push_back(to_json(row));
      text << to_text(row) << std::endl;
      if (const auto problem = wrong_result(row)) {
        std::cerr << "ptxrt-bench: " << *problem << '\n';
        all_right = false;
      }
    };
    suite.run != nullptr ? suite.run(report) : suite.run_seeded(report, seed);
  }
  return all_right;
}

int run(std::vector<std::string_view> arguments) {
  if (arguments.size() == 3 && arguments[0] == probe_flag) {
    const std::map<std::string_view, void (*)(std::string_view)> probes{
        {"warm-load", warm_load_probe},
        {"sgemm", first_sgemm_probe},
        {"spotrf", first_spotrf_probe}};
    probes.at(arguments[1])(arguments[2]);
    return 0;
  }
  if (std::erase(arguments, "--help") + std::erase(arguments, "-h") != 0) {
    std::cout << usage() << '\n';
    return 0;
  }
  const bool as_json = std::erase(arguments, "--json") != 0;
  Json json = Json::object();
  int status = 0;
  try {
    if (arguments.size() == 2 && arguments[0] == "--chart") {
      std::cout << draw_chart(arguments[1]);
      return 0;
    }
    status = run(arguments, json, as_json ? std::cerr : std::cout) ? 0 : 1;
  } catch (const Error& error) {
    std::cerr << "ptxrt-bench: " << error.what() << '\n';
    json["error"] = {{"kind", to_string(error.kind())},
                     {"message", error.what()},
                     {"diagnostics", Json::array()}};
    status = error.kind() == ErrorKind::usage || error.kind() == ErrorKind::input ? 2 : 3;
  }
  if (as_json) std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  return status;
}

}  // namespace

Medians interleave(int rounds, const std::function<double()>& ours,
                   const std::function<double()>& peer, int warm_up) {
  std::vector<double> our_times;
  std::vector<double> peer_times;
  for (int round = -warm_up; round < rounds; ++round) {
    if (round == 0) {
      our_times.clear();
      peer_times.clear();
    }
    if (round % 2 == 0) our_times.push_back(ours());
    peer_times.push_back(peer());
    if (round % 2 != 0) our_times.push_back(ours());
  }
  return {median(our_times), median(peer_times)};
}

Context gpu() {
  const Device device = Device::preferred();
  if (device.is_emulated()) {
    throw Error(ErrorKind::no_device, "this suite measures a GPU, not the emulator");
  }
  return Context(device);
}

}  // namespace ptxrt::bench

int main(int count, char** arguments) {
  try {
    return ptxrt::bench::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << "ptxrt-bench: " << error.what() << '\n';
    return 3;
  }
}

#include "kernel_changes.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "ptxrt/ceil_div.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

/// A baseline's own `demangled` is not used, since another version may have written it.
std::string full_name(const Json& kernel) { return demangle(kernel.at("name").get<std::string>()); }

std::string name_alone(const Json& kernel) {
  return std::string(qualified_name(full_name(kernel)));
}

std::string parameter_list(const Json& kernel) {
  return "(" +
         support::join(kernel.at("parameters"), ", ",
                       [](const Json& parameter) {
                         const auto type = parameter.at("cxx_type").get<std::string>();
                         return type.empty() ? parameter.at("type").get<std::string>() : type;
                       }) +
         ")";
}

/// Equal for the copies of a template that several translation units have.
std::string name_and_figures(const Json& kernel) {
  std::string key = full_name(kernel) + parameter_list(kernel);
  for (const char* figure : {"registers", "spill_bytes", "stack_bytes", "shared_bytes"})
    key += ' ' + kernel.at(figure).dump();
  return key;
}

std::vector<const Json*> distinct_kernels(const Json& kernels) {
  std::set<std::string> seen;
  std::vector<const Json*> distinct;
  for (const Json& kernel : kernels) {
    if (seen.insert(name_and_figures(kernel)).second) distinct.push_back(&kernel);
  }
  return distinct;
}

/// Compares only what both sides know: a cubin has just the sizes of what its PTX has types for.
bool is_same_parameter(const Json& a, const Json& b) {
  const auto differ = [&](const char* key, const char* unknown) {
    return a.at(key) != unknown && b.at(key) != unknown && a.at(key) != b.at(key);
  };
  if (a.at("size") != b.at("size") || differ("cxx_type", "")) return false;
  const bool are_typed = a.at("kind") != "unknown" && b.at("kind") != "unknown";
  return !are_typed || (a.at("kind") == "floating") == (b.at("kind") == "floating");
}

bool is_same_signature(const Json& before, const Json& after) {
  if (full_name(before) != full_name(after)) return false;
  if (before.at("parameters_known") != true || after.at("parameters_known") != true) return true;
  const Json& ours = before.at("parameters");
  const Json& theirs = after.at("parameters");
  return std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(), is_same_parameter);
}

void compare_figures(KernelChange& pair) {
  const auto figure = [](const Json& kernel, const char* key) {
    return kernel.at(key).is_null() ? std::nullopt
                                    : std::optional(kernel.at(key).get<std::size_t>());
  };
  // Spills go to the stack, so where they cannot be counted, a larger stack stands for them.
  const bool knows_spills = figure(pair.before, "spill_bytes") && figure(pair.after, "spill_bytes");
  struct Figure {
    const char* key;
    const char* title;
    bool must_not_grow;
  };
  for (const auto& [key, title, must_not_grow] :
       {Figure{"registers", "registers", false},
        Figure{"spill_bytes", "bytes of spill stores", true},
        Figure{"spill_load_bytes", "bytes of spill loads", true},
        Figure{"stack_bytes", "bytes of stack", !knows_spills},
        Figure{"shared_bytes", "bytes of shared memory", false}}) {
    const auto before = figure(pair.before, key);
    const auto after = figure(pair.after, key);
    if (!before || !after || before == after) continue;
    pair.details.push_back(format("{} {} -> {}", title, *before, *after));
    pair.is_regression = pair.is_regression || (must_not_grow && after > before);
  }
}

/// Occupancy by warps per block.
std::map<std::size_t, double> occupancy_curve(const Json& kernel) {
  std::map<std::size_t, double> curve;
  for (const Json& row : kernel.at("occupancy"))
    curve[ceil_div(row.at("threads_per_block").get<std::size_t>(), 32)] =
        row.at("fraction").get<double>();
  return curve;
}

/// Reports the block size that loses most or, if none loses, the one that gains most.
void compare_occupancy(KernelChange& pair, std::optional<std::size_t> threads_per_block) {
  const auto before = occupancy_curve(pair.before);
  const auto after = occupancy_curve(pair.after);
  std::map<double, std::string> by_gain;
  for (const auto& [warps, was] : before) {
    if (after.empty() || (threads_per_block && warps != ceil_div(*threads_per_block, 32))) continue;
    // Launch bounds may have ruled a size out, which is a loss only at the size that was asked for.
    const auto found = after.find(warps);
    if (found == after.end() && !threads_per_block) continue;
    const double is = found != after.end() ? found->second : 0;
    if (is != was)
      by_gain.emplace(is - was, format("occupancy {:.0f}% -> {:.0f}% at {} threads", 100 * was,
                                       100 * is, 32 * warps));
  }
  if (by_gain.empty()) return;
  const bool loses = by_gain.begin()->first < 0;
  pair.details.push_back(loses ? by_gain.begin()->second : by_gain.rbegin()->second);
  pair.is_regression = pair.is_regression || loses;
}

void compare_pair(KernelChange& pair, std::optional<std::size_t> threads_per_block) {
  if (pair.before.is_null() || pair.after.is_null()) {
    pair.change = pair.before.is_null() ? "added" : "removed";
    pair.is_regression = pair.after.is_null();
    return;
  }
  const bool same_signature = is_same_signature(pair.before, pair.after);
  if (!same_signature) {
    pair.details.push_back(
        format("{} -> {}", parameter_list(pair.before), parameter_list(pair.after)));
    pair.is_regression = true;
  }
  compare_figures(pair);
  compare_occupancy(pair, threads_per_block);
  if (!pair.details.empty()) pair.change = same_signature ? "resources" : "signature";
}

}  // namespace

void require_keys(const Json& kernel) {
  KernelChange with_itself{kernel, kernel};
  compare_pair(with_itself, {});
  parameter_list(kernel);
}

std::vector<KernelChange> compare_kernels(const Json& before, const Json& after,
                                          std::optional<std::size_t> threads_per_block) {
  std::vector<KernelChange> pairs;
  for (const Json* kernel : distinct_kernels(before)) pairs.push_back({.before = *kernel});
  std::vector<const Json*> unpaired = distinct_kernels(after);

  // Static kernels may share a name, so the unchanged ones are paired first. A C++ kernel's
  // parameters are part of its symbol, so what is left at last is paired by its name alone.
  for (const auto key_of : {name_and_figures, full_name, name_alone}) {
    std::map<std::string, std::deque<KernelChange*>> open;
    for (KernelChange& pair : pairs) {
      if (pair.after.is_null()) open[key_of(pair.before)].push_back(&pair);
    }
    for (const Json* kernel : std::exchange(unpaired, {})) {
      auto& candidates = open[key_of(*kernel)];
      if (candidates.empty()) {
        unpaired.push_back(kernel);
        continue;
      }
      candidates.front()->after = *kernel;
      candidates.pop_front();
    }
  }
  for (const Json* kernel : unpaired) pairs.push_back({.after = *kernel});
  for (KernelChange& pair : pairs) compare_pair(pair, threads_per_block);
  return pairs;
}

}  // namespace ptxrt::cli

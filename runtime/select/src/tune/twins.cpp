#include "tune/twins.hpp"

#include <algorithm>

#include "support/format.hpp"

namespace ptxrt::detail {

/// Whether some variants differ in this parameter alone, and all such are twins.
bool Twins::is_idle(const std::string& parameter) const {
  std::map<Variant::Values, std::string_view> by_other_values;
  bool has_twins = false;
  for (const auto& [values, fingerprint] : fingerprints_) {
    Variant::Values others = values;
    others.erase(parameter);
    const auto [first, is_new] = by_other_values.try_emplace(std::move(others), fingerprint);
    if (first->second != fingerprint) return false;
    has_twins = has_twins || !is_new;
  }
  return has_twins;
}

std::vector<std::string> Twins::doubts(const Variant& winner) const {
  std::vector<std::string> sentences;
  for (const auto& [name, value] : winner.values()) {
    if (!is_idle(name)) continue;
    sentences.push_back(support::format(
        "variants that differ only in {} have the same code and launch configuration", name));
  }
  const auto own = fingerprints_.find(winner.values());
  if (!sentences.empty() || own == fingerprints_.end()) return sentences;
  const auto twin = std::ranges::find_if(fingerprints_, [&](const auto& other) {
    return other.second == own->second && other.first != own->first;
  });
  if (twin == fingerprints_.end()) return sentences;
  return {support::format("{} has the same code and launch configuration as the winner",
                          support::join(twin->first, " ", [](const auto& value) {
                            return value.first + "=" + value.second;
                          }))};
}

}  // namespace ptxrt::detail

#include "common/selector.hpp"

#include <algorithm>
#include <cmath>

namespace ptxrt::ops {

Selector::Selector(Context context, Define define, std::vector<Variant> variants,
                   TuningResults tuning)
    : context_(std::move(context)),
      define_(std::move(define)),
      plain_(define_("")),
      variants_(std::move(variants)),
      tuning_(std::move(tuning)) {}

bool Selector::can_solve(const TuningKey& key) { return std::isfinite(least_cost(key)); }

Selection Selector::best(const TuningKey& key) {
  for (const std::string& suffix : tuned_suffixes(key)) {
    Selection selection = family(suffix).best(key.sizes);
    if (selection.selected_by() == SelectedBy::tuning) return selection;
  }
  return family(key.suffix).best(key.sizes);
}

TuneReport Selector::tune(const TuningKey& key, const std::function<void(const Selection&)>& run,
                          const TuneOptions& options) {
  TuneReport report = family(key.suffix).tune(key.sizes, run, options);
  const std::lock_guard lock(mutex_);
  if (report.winner) tuning_.add(*report.winner);
  return report;
}

TuningResults Selector::tuning() {
  const std::lock_guard lock(mutex_);
  return tuning_;
}

std::vector<std::string> Selector::tuned_suffixes(const TuningKey& key) {
  const std::lock_guard lock(mutex_);
  const std::string& name = plain_.name;
  std::vector<std::string> suffixes{key.suffix};
  const auto add = [&](const std::string& suffix) {
    if (std::ranges::count(suffixes, suffix) == 0) suffixes.push_back(suffix);
  };
  add("");
  for (const TuningWinner& winner : tuning_.winners()) {
    if (winner.family.starts_with(name + " ")) add(winner.family.substr(name.size()));
  }
  std::erase_if(suffixes, [&](const std::string& suffix) {
    return tuning_.nearest(name + suffix, context_.device(), key.sizes, plain_.tuning_reach)
        .empty();
  });
  return suffixes;
}

double Selector::least_cost(const TuningKey& key) {
  const std::lock_guard lock(mutex_);
  if (least_ && least_->first == key) return least_->second;
  const auto cost = define_(key.suffix).cost;
  double least = INFINITY;
  for (const Variant& variant : variants_) least = std::min(least, cost(variant, key.sizes));
  least_ = {key, least};
  return least;
}

KernelFamily Selector::family(const std::string& suffix) {
  const std::lock_guard lock(mutex_);
  if (const auto found = families_.find(suffix); found != families_.end()) return found->second;
  FamilyDefinition definition = define_(suffix);
  definition.name += suffix;
  // Every variant is right in every release, so an older release's tuning is still a good guide.
  definition.use_stale_tuning = true;
  definition.constraint = [this](const Variant& variant) {
    return std::ranges::count(variants_, variant) != 0;
  };
  definition.cost = [this, suffix, estimate = definition.cost](const Variant& variant,
                                                               const Dim3& sizes) {
    const double cost = estimate(variant, sizes);
    return cost <= 5 * least_cost({sizes, suffix}) ? cost : INFINITY;
  };
  return families_.try_emplace(suffix, context_, std::move(definition), tuning_).first->second;
}

}  // namespace ptxrt::ops

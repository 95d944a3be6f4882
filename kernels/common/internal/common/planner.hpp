// The plan cache and the tuning loop of every operation.
#pragma once

#include <memory>

#include "common/data_type.hpp"
#include "common/plan.hpp"
#include "common/selector.hpp"
#include "support/format.hpp"

namespace ptxrt::ops {

/// What an operation tells its planner, for one data type, device and set of options.
///
/// `Desc` describes a problem completely. It is ordered, and has to_string() and tuning_key().
template <class Desc, class Launcher>
struct Operation {
  /// Every embedded variant. The bundle's name is that of the operation and of its main kernel.
  Bundle code;
  DataType type;

  /// What sets these problems' tuning results apart from the operation's others, such as " batch
  /// 8".
  std::string qualifier{};

  std::vector<Tunable> parameters{};  ///< Host-only parameters, such as BAND.
  std::vector<Variant> variants;      ///< All that the device and the options allow.
  std::function<LoadOptions(const Variant&)> jit;
  double tuning_reach;   ///< The ratio of sizes within which a tuning winner applies.
  ErrorKind unsolvable;  ///< The kind of error for a problem that none of `variants` can solve.

  /// The description of a contiguous problem with this key. Without a tuning, variants are ranked
  /// by their cost for it, so that pitches and addresses do not change the choice.
  std::function<Desc(const TuningKey& key)> plain_problem;

  std::function<BasicPlan<Launcher>(const Desc&, const Variant&)> plan;
};

/// Chooses a variant for each problem, and caches the loaded plans. It is thread-safe.
template <class Desc, class Launcher>
class BasicPlanner {
 public:
  using Loaded = BasicLoadedPlan<Launcher>;

  BasicPlanner(const Context& context, Operation<Desc, Launcher> operation, TuningResults tuning)
      : context_(context),
        operation_(std::move(operation)),
        selector_(
            context, [this](const std::string& suffix) { return definition(suffix); },
            operation_.variants, std::move(tuning)) {}

  /// Chooses a variant, plans it and loads it. Asking again allocates nothing.
  std::shared_ptr<const Loaded> plan(const Desc& desc) {
    std::unique_lock lock(mutex_);
    if (const auto found = plans_.find(desc); found != plans_.end()) return found->second;
    const Size tunings = tunings_;
    lock.unlock();

    auto loaded = std::make_shared<const Loaded>(load(desc, select(desc)));

    constexpr Size max_problems = 4096;
    lock.lock();
    if (plans_.size() >= max_problems) plans_.clear();
    if (tunings == tunings_) plans_[desc] = loaded;
    return loaded;
  }

  /// Times the variants, and makes later plans follow the winner. `run(launcher, workspace)` must
  /// queue one call on the default stream.
  template <class Run>
  TuneReport tune(const Desc& desc, Run run, const TuneOptions& options) {
    // Only a variant's first run is untimed, and the leaders later take turns. So each keeps its
    // plan and its memory. Those whose memory need not start as zeros share it.
    struct Candidate {
      Loaded plan;
      std::unique_ptr<Workspace> own;
    };
    std::map<Variant::Values, Candidate> candidates;
    Workspace shared(context_);
    const auto run_variant = [&](const Selection& selection) {
      const Variant::Values& key = selection.variant().values();
      if (!candidates.contains(key))
        candidates.emplace(key,
                           Candidate{load(desc, selection), std::make_unique<Workspace>(context_)});
      const Candidate& candidate = candidates.at(key);
      const Loaded& plan = candidate.plan;
      (plan.workspace.zeroed ? *candidate.own : shared)
          .use(plan.workspace, {},
               [&](const View<std::byte>& memory) { run(plan.launch, memory); });
    };
    TuneReport report = selector_.tune(tuning_key(desc), run_variant, options);
    const std::lock_guard lock(mutex_);
    plans_.clear();
    ++tunings_;
    return report;
  }

  [[nodiscard]] std::vector<Variant> variants() { return selector_.variants(); }
  [[nodiscard]] TuningResults tuning() { return selector_.tuning(); }
  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] DataType type() const { return operation_.type; }

 private:
  [[nodiscard]] FamilyDefinition definition(const std::string& suffix) const {
    const auto plain = [this, suffix](const Variant& variant, const Dim3& sizes) {
      return operation_.plan(operation_.plain_problem({sizes, suffix}), variant);
    };
    return {.kernel = std::string(operation_.code.name()),
            .code = operation_.code,
            .parameters = operation_.parameters,
            .shape = [plain](const Variant& variant,
                             const Dim3& sizes) { return plain(variant, sizes).config; },
            .cost = [plain](const Variant& variant,
                            const Dim3& sizes) { return plain(variant, sizes).cost; },
            .jit = operation_.jit,
            .name = support::format("{}{} {}", operation_.code.name(), operation_.qualifier,
                                    name_of(operation_.type)),
            .tuning_reach = operation_.tuning_reach};
  }

  Selection select(const Desc& desc) {
    const TuningKey key = tuning_key(desc);
    if (selector_.can_solve(key)) return selector_.best(key);
    throw Error(operation_.unsolvable, support::format("{}: no kernel that was asked for takes {}",
                                                       operation_.code.name(), to_string(desc)));
  }

  [[nodiscard]] Loaded load(const Desc& desc, const Selection& selection) const {
    const BasicPlan<Launcher> chosen = operation_.plan(desc, selection.variant());
    return {selection, chosen.name, chosen.workspace, chosen.bind(selection.module())};
  }

  Context context_;
  Operation<Desc, Launcher> operation_;
  Selector selector_;

  support::Mutex mutex_;
  std::map<Desc, std::shared_ptr<const Loaded>> plans_;
  Size tunings_ = 0;  ///< Keeps a plan that was made during a tuning out of the cache.
};

}  // namespace ptxrt::ops

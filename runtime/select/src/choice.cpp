// Chooses the variant that best answers a query, and says why.
#include <algorithm>
#include <cmath>
#include <set>

#include "core/launch_limits.hpp"
#include "family_state.hpp"
#include "ptxrt/occupancy.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

// A choice is made while the caller waits, so these bound the number of variants that it compiles.
constexpr std::size_t max_compared = 8;
constexpr std::size_t max_failures = 16;

// Of a space that is too large to list, a choice draws variants until it has enough candidates.
constexpr std::size_t max_draws = 65'536;
constexpr std::size_t enough_candidates = 4096;

/// "256" or "16 x 16".
std::string short_extent(const Dim3& extent) {
  if (extent.z != 1) return to_string(extent);
  return extent.y != 1 ? format("{} x {}", extent.x, extent.y) : format("{}", extent.x);
}

struct Candidate {
  Point point;
  double rank = 0;  ///< Lower is better.
};

/// How well a launch fills the device.
struct Utilisation {
  double share = 0;  ///< The share of the device's threads that have work.
  std::string limit{};

  Utilisation(const LaunchConfig& config, KernelResources kernel, const Device& gpu) {
    const DeviceProperties& device = gpu.properties();
    const std::size_t threads = volume(config.block);
    const std::size_t per_sm = device.limits.threads_per_sm;
    kernel.registers = kernel.registers.value_or(16);
    const auto found = occupancy(kernel, device.arch, threads, config.shared_bytes);
    const std::size_t resident =
        device.sm_count * (found ? found->blocks_per_sm : per_sm / threads);
    const std::size_t blocks = volume(config.grid);
    // The last block of a small grid may be nearly all padding.
    const std::size_t busy = blocks < resident ? (blocks - 1) * threads + 1 : resident * threads;
    share = static_cast<double>(busy) / static_cast<double>(device.sm_count * per_sm);
    const auto name = [](OccupancyLimit what) { return to_string(what); };
    limit = blocks < resident ? "the size of the grid"
            : found           ? support::join(found->limited_by, " and ", name)
                              : "warps";
  }

  /// Lower is better. Shares are compared in steps of 1/32, and a tie goes to the block size
  /// nearest to 256 threads, which is usually the fastest.
  [[nodiscard]] double rank(const Dim3& block) const {
    return -std::round(32 * share) +
           std::abs(std::log2(static_cast<double>(volume(block)) / 256)) / 16;
  }
};

bool ran_wrong(const Trial& trial) {
  return trial.status == TrialStatus::wrong_result || trial.status == TrialStatus::faulted ||
         trial.status == TrialStatus::timed_out;
}

class Chooser {
 public:
  Chooser(VariantSet& variants, const Query& query, const std::vector<const TuningWinner*>& winners)
      : variants_(variants), query_(query), device_(variants.context().device()) {
    if (query.values != nullptr) part_.emplace(variants.space().narrowed_to(*query.values));
    for (const TuningWinner* winner : winners) {
      const bool is_current =
          winner->code_digest.empty() || winner->code_digest == variants.digest();
      (is_current ? current_ : stale_).push_back(winner);
    }
    if (current_.empty()) return;
    for (const Trial& trial : current_.front()->trials) {
      if (ran_wrong(trial)) rejected_.emplace(trial.variant.values(), &trial);
    }
  }

  Choice choose() {
    Choice choice = decide();
    if (const auto found = rejected_.find(choice.variant.values()); found != rejected_.end()) {
      choice.reason += "; but the tuning rejected it: " + found->second->reason;
      choice.is_doubtful = true;
    }
    return choice;
  }

 private:
  [[nodiscard]] const SearchSpace& space() const { return part_ ? *part_ : variants_.space(); }
  [[nodiscard]] bool is_narrowed() const { return query_.block != nullptr || part_.has_value(); }

  Choice decide() {
    const bool may_have_one = is_narrowed() && space().has_at_most(enough_candidates);
    if (may_have_one) gather_candidates();
    if (candidates_.size() == 1) {
      Variant only = space().variant(candidates_.front().point);
      if (launchable(only)) return {std::move(only), SelectedBy::request, "it was asked for"};
    }
    if (auto choice = by_tuning(current_)) return *choice;
    const bool follows_stale = variants_.definition().use_stale_tuning;
    if (auto choice = follows_stale ? by_tuning(stale_) : std::nullopt) {
      choice->reason += ", though the code or its options have changed since";
      return *choice;
    }

    if (!may_have_one) gather_candidates();
    auto choice = variants_.definition().cost ? by_cost() : by_occupancy();
    if (!choice) throw_no_variant();
    choice->is_doubtful = !stale_.empty() && !follows_stale;
    choice->reason =
        format("{}, and {}",
               choice->is_doubtful ? "the code or its options have changed since it was tuned"
               : current_.empty() && stale_.empty() ? "nothing was tuned on such a device"
                                                    : "no tuned variant applies",
               choice->reason);
    return *choice;
  }

  /// Calls `visit` for every variant of a space, or for a sample, until it returns false.
  static void for_some_of(const SearchSpace& space,
                          const std::function<bool(const Point&)>& visit) {
    if (space.has_at_most(max_draws)) {
      for (const Point& point : space.all()) visit(point);
    } else if (space.has_at_most(SearchSpace::max_listed)) {
      for (std::uint64_t index = 0; index < *space.size(); ++index) visit(space.at(index));
    } else {
      Random random(0);
      for (std::size_t draws = 0; draws < max_draws; ++draws) {
        const auto point = space.draw(random);
        if (!point || !visit(*point)) return;
      }
    }
  }

  /// Ranks the variants that fit the query. Those that a tuning rejected count only if no other
  /// does.
  void gather_candidates() {
    std::vector<Candidate> rejected;
    for_some_of(space(), [&](const Point& point) {
      const Variant variant = space().variant(point);
      if (const auto rank = rank_of(variant))
        (rejected_.contains(variant.values()) ? rejected : candidates_).push_back({point, *rank});
      return candidates_.size() < enough_candidates;
    });
    if (candidates_.empty()) candidates_ = std::move(rejected);
    std::ranges::stable_sort(candidates_, {}, &Candidate::rank);
  }

  /// Runs `action`, and returns false if it throws an error that rules out only one variant. The
  /// first such error is kept, but one from compiling or loading replaces one from a launch check.
  bool attempt(const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      if (!is_variant_specific(error)) throw;
      if (!first_failure_ || (first_is_launch_ && error.kind() != ErrorKind::launch)) {
        first_failure_ = std::current_exception();
        first_is_launch_ = error.kind() == ErrorKind::launch;
        first_headline_ = headline_of(error);
      }
      return false;
    }
  }

  [[nodiscard]] bool has_wanted_block(const Variant& variant) const {
    if (query_.block == nullptr) return true;
    const Dim3 block = variants_.unchecked_shape(variant, query_.problem).block;
    return block == *query_.block || Dim3(volume(block)) == *query_.block;
  }

  /// nullopt if the variant does not fit the query, the device or the cost model.
  std::optional<double> rank_of(const Variant& variant) {
    double rank = INFINITY;
    attempt([&] {
      if (!has_wanted_block(variant)) return;
      const LaunchConfig config = variants_.shape(variant, query_.problem);
      const auto cost = variants_.cost(variant, query_.problem);
      rank = cost ? *cost : Utilisation(config, {}, device_).rank(config.block);
    });
    return std::isfinite(rank) ? std::optional(rank) : std::nullopt;
  }

  std::optional<Function> launchable(const Variant& variant) {
    if (failed_.contains(variant.values()) || failed_.size() == max_failures) return std::nullopt;
    std::optional<Function> function;
    const bool works = attempt([&] {
      function = variants_.load(variant).function;
      function->check(variants_.shape(variant, query_.problem));
    });
    if (!works) failed_.insert(variant.values());
    return works ? function : std::nullopt;
  }

  bool fits(const Variant& variant) {
    return !rejected_.contains(variant.values()) && space().find(variant) && rank_of(variant) &&
           launchable(variant);
  }

  std::optional<Choice> by_tuning(const std::vector<const TuningWinner*>& winners) {
    for (const TuningWinner* winner : winners) {
      std::multimap<double, const Variant*> by_time{{winner->ms, &winner->variant}};
      for (const Trial& trial : winner->trials) {
        if (trial.status == TrialStatus::measured) by_time.emplace(trial.ms, &trial.variant);
      }
      for (const auto& [ms, variant] : by_time) {
        if (!fits(*variant)) continue;
        return Choice{*variant, SelectedBy::tuning,
                      format("it was the fastest{} for {} on {}, at {:.4g} ms",
                             ms == by_time.begin()->first ? "" : " of those that fit",
                             short_extent(winner->problem), winner->device, ms)};
      }
    }
    return std::nullopt;
  }

  std::optional<Choice> by_cost() {
    for (const Candidate& candidate : candidates_) {
      Variant variant = space().variant(candidate.point);
      if (!launchable(variant)) continue;
      return Choice{std::move(variant), SelectedBy::cost,
                    format("of {} it has the lowest estimated cost",
                           support::count_of(candidates_.size(), "variant"))};
    }
    return std::nullopt;
  }

  /// A candidate's rank ignores its registers, so compiling can only make it worse. The search
  /// therefore stops at the first candidate that cannot beat the best so far.
  std::optional<Choice> by_occupancy() {
    std::optional<Choice> best;
    double best_rank = INFINITY;
    std::size_t compared = 0;
    for (const Candidate& candidate : candidates_) {
      if (best_rank <= candidate.rank || compared == max_compared) break;
      const Variant variant = space().variant(candidate.point);
      const auto function = launchable(variant);
      if (!function) continue;
      ++compared;
      const LaunchConfig config = variants_.shape(variant, query_.problem);
      const Utilisation utilisation(config, function->resources(), device_);
      if (utilisation.rank(config.block) >= best_rank) continue;
      best_rank = utilisation.rank(config.block);
      best = {variant, SelectedBy::occupancy,
              format("it has the best occupancy: {:.0f}% of the device's threads, limited by {}",
                     100 * utilisation.share, utilisation.limit)};
    }
    return best;
  }

  /// The block sizes or the variants that the device could launch, for an error to list.
  std::vector<std::string> alternatives() {
    constexpr std::size_t max_names = 64;
    std::vector<std::string> names;
    for_some_of(variants_.space(), [&](const Point& point) {
      if (names.size() == max_names) return false;
      const Variant variant = variants_.space().variant(point);
      if (failed_.contains(variant.values())) return true;
      attempt([&] {
        const Dim3 block = variants_.shape(variant, query_.problem).block;
        auto name = query_.block != nullptr ? short_extent(block) : to_string(variant);
        if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
      });
      return true;
    });
    return names;
  }

  [[noreturn]] void throw_no_variant() {
    const bool narrowed = is_narrowed();
    if (first_failure_ && !(narrowed && first_is_launch_)) std::rethrow_exception(first_failure_);
    const std::string& family = variants_.definition().name;
    if (!narrowed) {
      throw Error(ErrorKind::launch, format("{}: its cost rules out every variant for {}", family,
                                            short_extent(query_.problem.sizes)));
    }
    const std::string wanted = query_.block != nullptr ? "a block of " + short_extent(*query_.block)
                                                       : to_string(*query_.values);
    const std::string problem = first_failure_
                                    ? format("cannot launch with {}\n  {}", wanted, first_headline_)
                                    : "has no variant with " + wanted;
    const auto names = alternatives();
    throw NameError(format("{} {}\n  those that fit: {}", family, problem,
                           names.empty() ? "none" : support::join(names, ", ")),
                    names);
  }

  VariantSet& variants_;
  const Query& query_;
  Device device_;
  std::optional<SearchSpace> part_;  ///< The variants that have the query's values, if it has any.
  std::vector<const TuningWinner*> current_;
  std::vector<const TuningWinner*> stale_;            ///< Those that were tuned with other code.
  std::map<Variant::Values, const Trial*> rejected_;  ///< By the nearest current tuning.
  std::vector<Candidate> candidates_;
  std::set<Variant::Values> failed_;
  std::exception_ptr first_failure_;
  bool first_is_launch_ = false;
  std::string first_headline_;
};

}  // namespace

Choice choose_variant(VariantSet& variants, const Query& query,
                      const std::vector<const TuningWinner*>& winners) {
  return Chooser(variants, query, winners).choose();
}

}  // namespace ptxrt::detail

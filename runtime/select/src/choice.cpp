// Chooses the variant that best answers a query, and says why.
#include <algorithm>
#include <cmath>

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

/// "256" or "16 x 16".
std::string short_extent(const Dim3& extent) {
  if (extent.z != 1) return to_string(extent);
  return extent.y != 1 ? format("{} x {}", extent.x, extent.y) : format("{}", extent.x);
}

struct Candidate {
  std::size_t index;
  LaunchConfig config;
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

class Chooser {
 public:
  Chooser(VariantSet& variants, const Query& query)
      : variants_(variants), query_(query), device_(variants.context().device()) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      if (query.values != nullptr && !variants.variant(i).includes(*query.values)) continue;
      attempt([&] {
        if (has_wanted_block(i)) consider({i, variants.shape(i, query.problem)});
      });
    }
    std::ranges::stable_sort(candidates_, {}, &Candidate::rank);
  }

  Choice choose(const std::vector<TuningWinner>& winners) {
    const bool narrowed = query_.block != nullptr || query_.values != nullptr;
    if (narrowed && candidates_.size() == 1 && launchable(candidates_.front())) {
      return {candidates_.front().index, SelectedBy::request, "it was asked for"};
    }
    if (auto choice = by_tuning(winners)) return *choice;
    const auto start =
        winners.empty() ? "nothing was tuned on such a device" : "no tuned variant applies";
    if (auto choice = variants_.definition().cost ? by_cost() : by_occupancy()) {
      choice->reason = format("{}, and {}", start, choice->reason);
      return *choice;
    }
    throw_no_variant();
  }

 private:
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

  [[nodiscard]] bool has_wanted_block(std::size_t index) const {
    if (query_.block == nullptr) return true;
    const Dim3 block = variants_.definition().shape(variants_.variant(index), query_.problem).block;
    return block == *query_.block || Dim3(volume(block)) == *query_.block;
  }

  void consider(Candidate candidate) {
    const auto& cost = variants_.definition().cost;
    candidate.rank = cost ? cost(variants_.variant(candidate.index), query_.problem)
                          : Utilisation(candidate.config, {}, device_).rank(candidate.config.block);
    if (std::isfinite(candidate.rank)) candidates_.push_back(std::move(candidate));
  }

  std::optional<Function> launchable(const Candidate& candidate) {
    if (std::ranges::count(failed_, candidate.index) != 0) return std::nullopt;
    std::optional<Function> function;
    const bool works = failed_.size() < max_failures && attempt([&] {
                         function = variants_.load(candidate.index).function;
                         function->check(candidate.config);
                       });
    if (!works) failed_.push_back(candidate.index);
    return works ? function : std::nullopt;
  }

  std::optional<Choice> by_tuning(const std::vector<TuningWinner>& winners) {
    for (const TuningWinner& winner : winners) {
      const auto found = std::ranges::find_if(candidates_, [&](const Candidate& candidate) {
        return variants_.variant(candidate.index) == winner.variant;
      });
      if (found == candidates_.end() || !launchable(*found)) continue;
      return Choice{found->index, SelectedBy::tuning,
                    format("it was the fastest for {} on {}, at {:.4g} ms",
                           short_extent(winner.problem), winner.device, winner.ms)};
    }
    return std::nullopt;
  }

  std::optional<Choice> by_cost() {
    for (const Candidate& candidate : candidates_) {
      if (!launchable(candidate)) continue;
      return Choice{candidate.index, SelectedBy::cost,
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
      const auto function = launchable(candidate);
      if (!function) continue;
      ++compared;
      const Utilisation utilisation(candidate.config, function->resources(), device_);
      if (utilisation.rank(candidate.config.block) >= best_rank) continue;
      best_rank = utilisation.rank(candidate.config.block);
      best = {candidate.index, SelectedBy::occupancy,
              format("it has the best occupancy: {:.0f}% of the device's threads, limited by {}",
                     100 * utilisation.share, utilisation.limit)};
    }
    return best;
  }

  /// The block sizes or the variants that the device could launch, for an error to list.
  std::vector<std::string> alternatives() {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < variants_.size(); ++i) {
      if (std::ranges::count(failed_, i) != 0) continue;
      attempt([&] {
        const Dim3 block = variants_.shape(i, query_.problem).block;
        auto name = query_.block != nullptr ? short_extent(block) : to_string(variants_.variant(i));
        if (std::ranges::count(names, name) == 0 && names.size() < 64)
          names.push_back(std::move(name));
      });
    }
    return names;
  }

  [[noreturn]] void throw_no_variant() {
    const bool narrowed = query_.block != nullptr || query_.values != nullptr;
    if (first_failure_ && !(narrowed && first_is_launch_)) std::rethrow_exception(first_failure_);
    const std::string& family = variants_.definition().name;
    if (!narrowed) {
      throw Error(ErrorKind::launch, format("{}: its cost rules out every variant for {}", family,
                                            short_extent(query_.problem)));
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
  std::vector<Candidate> candidates_;
  std::vector<std::size_t> failed_;
  std::exception_ptr first_failure_;
  bool first_is_launch_ = false;
  std::string first_headline_;
};

}  // namespace

Choice choose_variant(VariantSet& variants, const Query& query,
                      const std::vector<TuningWinner>& winners) {
  return Chooser(variants, query).choose(winners);
}

}  // namespace ptxrt::detail

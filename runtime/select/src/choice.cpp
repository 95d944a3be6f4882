// Which member of a family answers a question, and why.
#include <algorithm>
#include <cmath>

#include "core/launch_limits.hpp"
#include "family_state.hpp"
#include "ptxrt/occupancy.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {
namespace {

using support::format;

// A choice is made while the caller waits, so it compiles only so many variants.
constexpr std::size_t most_compared = 8;
constexpr std::size_t most_failures = 16;

/// "256" or "16 x 16".
std::string without_ones(const Dim3& extent) {
  if (extent.z != 1) return to_string(extent);
  return extent.y != 1 ? format("{} x {}", extent.x, extent.y) : format("{}", extent.x);
}

struct Candidate {
  std::size_t index;
  LaunchConfig config;
  double rank = 0;  ///< Lower is better.
};

/// How well a launch fills the device.
struct Filling {
  double share = 0;  ///< Of all its threads.
  std::string limit{};

  Filling(const LaunchConfig& config, KernelResources kernel, const Device& gpu) {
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

  /// Small differences tell nothing, and then 256 threads are the usual best.
  [[nodiscard]] double rank(const Dim3& block) const {
    return -std::round(32 * share) +
           std::abs(std::log2(static_cast<double>(volume(block)) / 256)) / 16;
  }
};

class Chooser {
 public:
  Chooser(Members& members, const Question& question)
      : members_(members), question_(question), device_(members.context().device()) {
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (question.values != nullptr && !members.variant(i).includes(*question.values)) continue;
      attempt([&] {
        if (has_wanted_block(i)) consider({i, members.shape(i, question.problem)});
      });
    }
    std::ranges::stable_sort(candidates_, {}, &Candidate::rank);
  }

  Choice choose(const std::vector<TuningWinner>& winners) {
    const bool narrowed = question_.block != nullptr || question_.values != nullptr;
    if (narrowed && candidates_.size() == 1 && launchable(candidates_.front())) {
      return {candidates_.front().index, SelectedBy::request, "it was asked for"};
    }
    if (auto choice = by_tuning(winners)) return *choice;
    const auto start =
        winners.empty() ? "nothing was tuned on such a device" : "no tuned variant applies";
    if (auto choice = members_.definition().cost ? by_cost() : by_occupancy()) {
      choice->reason = format("{}, and {}", start, choice->reason);
      return *choice;
    }
    give_up();
  }

 private:
  /// Whether `action` worked. The first failure is kept.
  bool attempt(const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      if (!is_variants_own(error)) throw;
      if (!first_failure_ || (first_is_launch_ && error.kind() != ErrorKind::launch)) {
        first_failure_ = std::current_exception();
        first_is_launch_ = error.kind() == ErrorKind::launch;
        first_gist_ = gist_of(error);
      }
      return false;
    }
  }

  [[nodiscard]] bool has_wanted_block(std::size_t index) const {
    if (question_.block == nullptr) return true;
    const Dim3 block =
        members_.definition().shape(members_.variant(index), question_.problem).block;
    return block == *question_.block || Dim3(volume(block)) == *question_.block;
  }

  void consider(Candidate candidate) {
    const auto& cost = members_.definition().cost;
    candidate.rank = cost ? cost(members_.variant(candidate.index), question_.problem)
                          : Filling(candidate.config, {}, device_).rank(candidate.config.block);
    if (std::isfinite(candidate.rank)) candidates_.push_back(std::move(candidate));
  }

  std::optional<Function> launchable(const Candidate& candidate) {
    if (std::ranges::count(failed_, candidate.index) != 0) return std::nullopt;
    std::optional<Function> function;
    const bool works = failed_.size() < most_failures && attempt([&] {
                         function = members_.load(candidate.index).function;
                         function->check(candidate.config);
                       });
    if (!works) failed_.push_back(candidate.index);
    return works ? function : std::nullopt;
  }

  std::optional<Choice> by_tuning(const std::vector<TuningWinner>& winners) {
    for (const TuningWinner& winner : winners) {
      const auto found = std::ranges::find_if(candidates_, [&](const Candidate& candidate) {
        return members_.variant(candidate.index) == winner.variant;
      });
      if (found == candidates_.end() || !launchable(*found)) continue;
      return Choice{found->index, SelectedBy::tuning,
                    format("it was the fastest for {} on {}, at {:.4g} ms",
                           without_ones(winner.problem), winner.device, winner.ms)};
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

  /// A candidate's rank leaves out its registers, so it is the best that compiling can confirm.
  std::optional<Choice> by_occupancy() {
    std::optional<Choice> best;
    double best_rank = INFINITY;
    std::size_t compared = 0;
    for (const Candidate& candidate : candidates_) {
      if (best_rank <= candidate.rank || compared == most_compared) break;
      const auto function = launchable(candidate);
      if (!function) continue;
      ++compared;
      const Filling filling(candidate.config, function->resources(), device_);
      if (filling.rank(candidate.config.block) >= best_rank) continue;
      best_rank = filling.rank(candidate.config.block);
      best = {candidate.index, SelectedBy::occupancy,
              format("it has the best occupancy: {:.0f}% of the device's threads, limited by {}",
                     100 * filling.share, filling.limit)};
    }
    return best;
  }

  /// Each block, or each variant, that the device could launch.
  std::vector<std::string> alternatives() {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (std::ranges::count(failed_, i) != 0) continue;
      attempt([&] {
        const Dim3 block = members_.shape(i, question_.problem).block;
        auto name =
            question_.block != nullptr ? without_ones(block) : to_string(members_.variant(i));
        if (std::ranges::count(names, name) == 0 && names.size() < 64)
          names.push_back(std::move(name));
      });
    }
    return names;
  }

  [[noreturn]] void give_up() {
    const bool narrowed = question_.block != nullptr || question_.values != nullptr;
    if (first_failure_ && !(narrowed && first_is_launch_)) std::rethrow_exception(first_failure_);
    const std::string& family = members_.definition().name;
    if (!narrowed) {
      throw Error(ErrorKind::launch, format("{}: its cost rules out every variant for {}", family,
                                            without_ones(question_.problem)));
    }
    const std::string wanted = question_.block != nullptr
                                   ? "a block of " + without_ones(*question_.block)
                                   : to_string(*question_.values);
    const std::string problem = first_failure_
                                    ? format("cannot launch with {}\n  {}", wanted, first_gist_)
                                    : "has no variant with " + wanted;
    const auto names = alternatives();
    throw NameError(format("{} {}\n  those that fit: {}", family, problem,
                           names.empty() ? "none" : support::join(names, ", ")),
                    names);
  }

  Members& members_;
  const Question& question_;
  Device device_;
  std::vector<Candidate> candidates_;
  std::vector<std::size_t> failed_;
  std::exception_ptr first_failure_;
  bool first_is_launch_ = false;
  std::string first_gist_;
};

}  // namespace

Choice choose_member(Members& members, const Question& question,
                     const std::vector<TuningWinner>& winners) {
  return Chooser(members, question).choose(winners);
}

}  // namespace ptxrt::detail

// KernelFamily::tune(). The search proposes variants a little ahead, so that they compile in
// parallel while earlier ones are timed. The leaders are then timed again.
#include <algorithm>

#include "macro_clash.hpp"
#include "support/format.hpp"
#include "tune/load_queue.hpp"
#include "tune/test_bench.hpp"
#include "tune/trial_log.hpp"
#include "tune/twins.hpp"

namespace ptxrt {
namespace detail {
namespace {

using Loader = std::function<Selection(const Variant&)>;

constexpr std::size_t max_finalists = 5;
constexpr double finalist_margin = 1.15;  ///< A finalist is within this factor of the fastest.
constexpr double checkpoint_period_seconds = 5;

double median_of(std::vector<double> times) {
  std::ranges::sort(times);
  return times[(times.size() - 1) / 2];
}

class Tuner {
 public:
  Tuner(FamilyState& family, const Problem& problem, const RunKernel& run,
        const TuneOptions& options)
      : family_(family),
        variants_(family.variants()),
        space_(variants_.space()),
        problem_(problem),
        loader_(loader_for(family, problem)),
        options_(options),
        log_(space_, options),
        bench_(variants_.context(), variants_.definition(), run, options),
        subject_(subject()) {}

  TuneReport tune() {
    take_over_trials();
    search();
    time_leaders_again();
    TuneReport report = report_so_far();
    list_untried(report);
    if (!report.winner) return report;
    if (const auto winner = leaders_.find(report.trials.front().number - 1);
        winner != leaders_.end())
      variants_.keep(winner->second.variant(), winner->second.module());
    family_.add(*report.winner);
    return report;
  }

  void restore() const { bench_.restore(); }

 private:
  /// A winner that says what is being tuned, and has no result yet.
  [[nodiscard]] TuningWinner subject() const {
    const Device device = variants_.context().device();
    return {.family = variants_.definition().name,
            .device = device.name(),
            .arch = device.arch(),
            .emulated = device.is_emulated(),
            .problem = problem_.sizes,
            .keys = problem_.keys,
            .code_digest = variants_.digest(),
            .setup_digest = options_.resume ? bench_.setup_digest() : ""};
  }

  [[nodiscard]] std::vector<Trial> resumable_trials() const {
    const auto identity = [](const TuningWinner& w) {
      return std::tie(w.family, w.device, w.arch, w.emulated, w.problem, w.keys, w.code_digest,
                      w.setup_digest);
    };
    const auto results = family_.tuning();
    for (const TuningWinner& winner : results->winners()) {
      if (options_.resume && identity(winner) == identity(subject_)) return winner.trials;
    }
    return {};
  }

  void take_over_trials() {
    std::map<Variant::Values, const Trial*> known;
    for (const Trial& trial : options_.known_trials) known[trial.variant.values()] = &trial;
    const auto take_over = [&](const Trial& trial) {
      const auto point = space_.find(trial.variant);
      if (!point || trial.status == TrialStatus::out_of_time || !log_.search().claim(*point))
        return;
      const auto newer = known.find(trial.variant.values());
      log_.take_over(newer != known.end() ? *newer->second : trial);
    };
    for (const Trial& trial : resumable_trials())
      space_.find(trial.variant) ? take_over(trial) : set_aside_.push_back(trial);
    resumed_ = log_.trials().size();
    for (const Trial& trial : options_.known_trials) take_over(trial);
  }

  [[nodiscard]] Point reference_point() const {
    if (!options_.reference) return variants_.first();
    const SearchSpace part(space_.narrowed_to(*options_.reference));
    if (const auto first = part.first()) return space_.find(part.variant(*first)).value();
    throw Error(ErrorKind::usage,
                support::format("the reference '{}' is no variant of {}",
                                to_string(*options_.reference), variants_.definition().name));
  }

  void search() {
    const std::size_t threads = options_.threads != 0
                                    ? options_.threads
                                    : std::max(1U, std::thread::hardware_concurrency());
    auto queue = std::make_unique<LoadQueue>(loader_, threads);
    try {
      search_with(*queue, threads);
    } catch (...) {
      family_.keep_until_idle(std::move(queue));
      throw;
    }
    family_.keep_until_idle(std::move(queue));
  }

  void search_with(LoadQueue& queue, std::size_t threads) {
    const Point reference = reference_point();
    const bool is_taken_over = !log_.search().claim(reference);
    if (!is_taken_over) queue.push(space_.variant(reference));
    if (is_taken_over || !options_.reference) rerun_reference(space_.variant(reference));

    while (!log_.is_over() && top_up(queue, lookahead(threads))) {
      const auto load = queue.try_pop(patience_ms());
      if (!load) continue;
      log_.add(run_trial(*load));
      if (options_.reference) require_reference(log_.trials().back());
      drop_slow_leaders();
      save_checkpoint();
    }
  }

  /// Proposes variants until `count` are under way. Returns whether any is.
  bool top_up(LoadQueue& queue, std::size_t count) {
    const auto has_room = [&] { return queue.size() < count && log_.has_room(queue.size()); };
    if (has_room()) {
      for (const auto& load : queue.running()) log_.note_compile(load.variant, load.ms);
    }
    while (has_room()) {
      const auto point = log_.search().propose();
      if (!point) break;
      queue.push(space_.variant(*point));
    }
    return queue.size() != 0;
  }

  [[nodiscard]] bool learns() const {
    return strategy_for(space_, options_) == SearchStrategy::bayesian;
  }

  /// The proposals that may be under way. They are made without each other's results, so a search
  /// that learns makes no more than keep the compilers busy, and fewer if it has few trials.
  [[nodiscard]] std::size_t lookahead(std::size_t threads) const {
    if (!learns()) return 4 * threads;
    return std::clamp<std::size_t>(options_.max_trials.value_or(SIZE_MAX) / 12, 2, threads + 1);
  }

  /// How long a compile may hold up those behind it. The reference is never overtaken.
  [[nodiscard]] double patience_ms() const {
    if (bench_.needs_reference() || log_.trials().empty()) return HUGE_VAL;
    return learns() ? 500 : 10'000;
  }

  /// Gets back the outputs that the trials which were taken over were compared with.
  void rerun_reference(const Variant& first) {
    if (!bench_.needs_reference()) return;
    for (const Trial& trial : log_.trials()) {
      const bool is_it =
          options_.reference ? trial.variant == first : trial.status == TrialStatus::measured;
      if (!is_it) continue;
      if (trial.status == TrialStatus::measured) {
        naming_faults(trial.variant, [&] {
          const Selection kernel = loader_(trial.variant);
          const auto variables = bench_.warm_up(kernel);
          bench_.judge(kernel);
        });
      }
      return require_reference(trial);
    }
  }

  void require_reference(const Trial& trial) const {
    if (bench_.needs_reference())
      throw Error(ErrorKind::usage, "the reference does not run: " + to_string(trial));
  }

  /// It refers to nothing but the family, since it may outlast the tuning.
  static Loader loader_for(FamilyState& family, const Problem& problem) {
    return [&family, sizes = problem.sizes, keys = problem.keys](const Variant& variant) {
      if (!std::isfinite(family.variants().cost(variant, {sizes, keys}).value_or(0)))
        throw Error(ErrorKind::launch, "its cost rules it out for this problem");
      return family.select({variant, SelectedBy::request, "it is being tuned"}, {sizes, keys},
                           VariantSet::Keep::if_shared);
    };
  }

  static void naming_faults(const Variant& variant, const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::fault) throw;
      throw Error(ErrorKind::fault,
                  support::format("tuning stopped at {}; rule it out by a constraint\n{}",
                                  to_string(variant), error.summary()));
    }
  }

  Trial run_trial(const LoadQueue::Load& load) {
    Trial trial{.variant = load.variant, .compile_ms = load.ms};
    try {
      naming_faults(trial.variant, [&] {
        if (load.failure) std::rethrow_exception(load.failure);
        check_and_measure(*load.kernel, trial);
      });
    } catch (const Error& error) {
      // A wrong argument is the caller's mistake, whichever variant meets it.
      const bool wrong_call = dynamic_cast<const ArgumentError*>(&error) != nullptr;
      if (!is_variant_specific(error) || wrong_call) throw;
      const bool built = error.kind() != ErrorKind::compile && error.kind() != ErrorKind::load;
      trial.status = built ? TrialStatus::cannot_launch : TrialStatus::does_not_compile;
      trial.reason = headline_of(error);
    }
    return trial;
  }

  void check_and_measure(const Selection& kernel, Trial& trial) {
    for (auto& sentence : redefined_parameters(kernel.module(), trial.variant))
      redefinitions_.insert(std::move(sentence));
    // The parameters of prebuilt variants are often read by the host code that launches them.
    const auto& code = variants_.definition().code;
    if (std::holds_alternative<Source>(code) || std::holds_alternative<Image>(code))
      twins_.add(trial.variant, variants_.launch_fingerprint(kernel));

    const auto variables = bench_.warm_up(kernel);
    trial.reason = bench_.judge(kernel);
    trial.status = trial.reason.empty() ? TrialStatus::measured : TrialStatus::wrong_result;
    if (!trial.reason.empty()) return;
    do {
      trial.runs_ms.push_back(bench_.time_ms(kernel, *variables));
    } while (needs_more(trial.runs_ms));
    trial.ms = median_of(trial.runs_ms);
    leaders_.emplace(log_.trials().size(), kernel);
  }

  /// One run settles a variant that is far behind, unless it is so short that a hiccup of the host
  /// could explain that.
  [[nodiscard]] bool needs_more(const std::vector<double>& runs_ms) const {
    const double least = std::ranges::min(runs_ms);
    const bool is_behind =
        least > 3 * log_.best_ms() + 2 || (runs_ms.size() >= 3 && least > 1.5 * log_.best_ms());
    return runs_ms.size() < options_.repeats && !is_behind && !log_.is_out_of_time();
  }

  void drop_slow_leaders() {
    if (leaders_.size() <= max_finalists) return;
    leaders_.erase(std::ranges::max_element(
        leaders_, {}, [&](const auto& leader) { return log_.trials()[leader.first].ms; }));
  }

  /// The fastest trials that are close to the first, as indices of the log.
  [[nodiscard]] std::vector<std::size_t> finalists() const {
    std::multimap<double, std::size_t> by_time;
    for (const Trial& trial : log_.trials()) {
      if (trial.status == TrialStatus::measured) by_time.emplace(trial.ms, trial.number - 1);
    }
    std::vector<std::size_t> indices;
    for (const auto& [ms, index] : by_time) {
      if (indices.size() == max_finalists || ms > finalist_margin * by_time.begin()->first) break;
      indices.push_back(index);
    }
    return indices;
  }

  /// The fastest of many noisy times is mostly a lucky one. If the new times fall behind that of
  /// another trial, the leaders of that ranking are timed in turn.
  void time_leaders_again() {
    constexpr int max_finals = 3;
    const double deadline = log_.seconds() + options_.budget_seconds / 10;
    std::vector<std::size_t> timed;
    for (int final = 0; final < max_finals && !log_.is_stopped(); ++final) {
      const std::vector<std::size_t> indices = finalists();
      if (indices.size() < 2 || std::ranges::count(timed, indices.front()) != 0) return;
      const double round_seconds = static_cast<double>(indices.size()) * log_.best_ms() / 1000;
      if (log_.seconds() + 4 * round_seconds > deadline) return;
      time_interleaved(timed = indices, deadline);
    }
  }

  /// Takes turns, so that a drift of the clocks or the temperature touches all alike.
  void time_interleaved(const std::vector<std::size_t>& indices, double deadline) {
    struct Finalist {
      Trial& trial;
      Selection kernel;
      std::unique_ptr<ModuleVariables> variables{};
      std::vector<double> runs_ms{};
    };
    std::vector<Finalist> all;
    for (const std::size_t index : indices) {
      Trial& trial = log_.trials()[index];
      if (!leaders_.contains(index)) leaders_.emplace(index, loader_(trial.variant));
      all.push_back({trial, leaders_.at(index)});
    }
    for (Finalist& each : all) {
      // Variants may share a module, so each must find its variables as they were.
      naming_faults(each.trial.variant, [&] { each.variables = bench_.warm_up(each.kernel); });
      each.variables->restore();
    }
    const auto has_time = [&](std::size_t round) { return round < 3 || log_.seconds() < deadline; };
    for (std::size_t round = 0; round < options_.repeats && has_time(round); ++round) {
      for (Finalist& each : all) {
        naming_faults(each.trial.variant, [&] {
          each.variables->apply();
          each.runs_ms.push_back(bench_.time_ms(each.kernel, *each.variables));
          each.variables->restore();
        });
      }
    }
    for (Finalist& each : all) {
      each.trial.ms = median_of(each.runs_ms);
      each.trial.runs_ms = std::move(each.runs_ms);
    }
  }

  void save_checkpoint() {
    if (!options_.checkpoint || log_.seconds() < next_checkpoint_) return;
    if (!options_.reference && bench_.reference_gives_nan()) return;  // It may yet have no winner.
    const support::Stopwatch stopwatch;
    options_.checkpoint(report_so_far());
    // However long saving takes, it gets a twentieth of the time at most.
    next_checkpoint_ =
        log_.seconds() + std::max(checkpoint_period_seconds, 20 * stopwatch.elapsed_ms() / 1000);
  }

  [[nodiscard]] TuneReport report_so_far() const {
    TuneReport report = log_.report();
    report.reference = bench_.reference();
    report.resumed = resumed_;
    if (!report.winner) return report;
    TuningWinner winner = subject_;
    winner.variant = report.winner->variant;
    winner.ms = report.winner->ms;
    winner.trials = std::move(report.winner->trials);
    for (const Trial& trial : set_aside_) {
      winner.trials.push_back(trial);
      winner.trials.back().number = winner.trials.size();
    }
    report.winner = std::move(winner);

    std::vector<std::string> doubts = bench_.doubts();
    doubts.insert(doubts.end(), redefinitions_.begin(), redefinitions_.end());
    for (auto& doubt : twins_.doubts(report.winner->variant)) doubts.push_back(std::move(doubt));
    if (report.reference && !options_.reference) question_reference(report, doubts);
    report.warning = support::join(doubts, "\n");
    return report;
  }

  /// For a reference that nobody chose.
  void question_reference(TuneReport& report, std::vector<std::string>& doubts) const {
    const auto count = [&](TrialStatus status) {
      return std::ranges::count(report.trials, status, &Trial::status);
    };
    const std::string reference = to_string(*report.reference);
    if (bench_.reference_gives_nan() && count(TrialStatus::wrong_result) != 0) {
      report.winner.reset();
      doubts.push_back(support::format(
          "there is no winner, since {} gives NaN and other variants disagree with it; name the "
          "right variant as the reference, or give the expected values",
          reference));
    } else if (count(TrialStatus::wrong_result) > count(TrialStatus::measured)) {
      doubts.push_back(support::format(
          "most variants disagree with {}, which was taken as the reference only because it came "
          "first",
          reference));
    }
  }

  /// Adds the variants that the budget left no time for, unless they are too many to read.
  void list_untried(TuneReport& report) const {
    constexpr std::size_t max_untried = 4096;
    if (!log_.is_out_of_time() || !log_.has_room() || !space_.has_at_most(max_untried)) return;
    std::set<Variant::Values> tried;
    for (const Trial& trial : report.trials) tried.insert(trial.variant.values());
    for (const Point& point : space_.all()) {
      Variant variant = space_.variant(point);
      if (!tried.contains(variant.values())) report.trials.push_back({std::move(variant)});
    }
  }

  FamilyState& family_;
  VariantSet& variants_;
  const SearchSpace& space_;
  Problem problem_;
  Loader loader_;
  const TuneOptions& options_;
  TrialLog log_;
  TestBench bench_;
  TuningWinner subject_;

  std::size_t resumed_ = 0;
  std::vector<Trial> set_aside_;  ///< Resumable trials outside today's space, which stay saved.
  std::map<std::size_t, Selection> leaders_;  ///< The fastest trials' kernels, by index of the log.
  Twins twins_;
  std::set<std::string> redefinitions_;
  double next_checkpoint_ = checkpoint_period_seconds;
};

}  // namespace
}  // namespace detail

TuneReport KernelFamily::tune(const Dim3& problem, const detail::RunKernel& run,
                              const TuneOptions& options) const {
  return tune(problem, ProblemKeys(), run, options);
}

TuneReport KernelFamily::tune(const Dim3& problem, const ProblemKeys& keys,
                              const detail::RunKernel& run, const TuneOptions& options) const {
  detail::Tuner tuner(*state_, {problem, keys}, run, options);
  try {
    TuneReport report = tuner.tune();
    tuner.restore();
    return report;
  } catch (...) {
    if (!state_->variants().context().fault()) tuner.restore();
    throw;
  }
}

}  // namespace ptxrt

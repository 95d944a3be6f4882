// KernelFamily::tune(). Variants are loaded a batch at a time, in parallel, and timed once the
// batch is ready, so that no compiler disturbs a measurement.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "family_state.hpp"
#include "output_check.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt {
namespace {

using Run = std::function<void(const Selection&)>;

class Tuner {
 public:
  Tuner(detail::FamilyState& family, const Dim3& problem, const Run& run,
        const TuneOptions& options)
      : family_(family),
        variants_(family.variants()),
        context_(variants_.context()),
        problem_(problem),
        run_(run),
        options_(options) {
    if (!(options.budget_seconds > 0) || options.repeats == 0 ||
        !(options.tolerance.value_or(0) >= 0)) {
      throw Error(ErrorKind::usage,
                  "tuning needs a budget and repeats above 0, and a tolerance of 0 or more");
    }
    context_.synchronize();
    for (const bool zeroed : {true, false}) {
      std::size_t number = 0;
      for (const auto& buffer : zeroed ? options.outputs : options.in_outs) {
        checks_.emplace_back(context_, buffer,
                             support::format("{} {}", zeroed ? "output" : "in-out", ++number),
                             zeroed);
      }
    }
  }

  TuneReport tune() {
    const auto order = order_of_trials();
    const std::size_t batch = options_.threads != 0
                                  ? options_.threads
                                  : std::max(1U, std::thread::hardware_concurrency());
    for (std::size_t done = 0; done < order.size(); ++done) {
      Trial& trial = report_.trials.emplace_back(Trial{variants_.variant(order[done])});
      if (out_of_time() && std::isfinite(best_ms_)) continue;
      if (done % batch == 0)
        load_together(std::span(order).subspan(done, std::min(batch, order.size() - done)));
      run_trial(order[done], trial);
      if (done == 0 && options_.reference && !all_have_expected()) {
        throw Error(ErrorKind::usage, "the reference does not run: " + to_string(trial));
      }
      if (options_.progress) options_.progress(trial, done + 1, order.size());
    }
    conclude();
    return std::move(report_);
  }

  void restore() const {
    for (const auto& check : checks_) check.restore();
    context_.default_stream().synchronize();
  }

 private:
  [[nodiscard]] bool out_of_time() const {
    return clock_.elapsed_ms() > 1000 * options_.budget_seconds;
  }

  [[nodiscard]] bool all_have_expected() const {
    return std::ranges::all_of(checks_, &detail::OutputCheck::has_expected);
  }

  /// The reference variant comes first. A large family is shuffled, so that a short budget still
  /// samples all of it.
  [[nodiscard]] std::vector<std::size_t> order_of_trials() const {
    std::vector<std::size_t> order(variants_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto reference = std::ranges::find_if(order, [this](std::size_t index) {
      return variants_.variant(index).includes(options_.reference.value_or(Variant{}));
    });
    if (reference == order.end()) {
      throw Error(ErrorKind::usage,
                  support::format("the reference '{}' is no variant of {}",
                                  to_string(*options_.reference), variants_.definition().name));
    }
    std::rotate(order.begin(), reference, reference + 1);
    constexpr std::size_t in_order = 8;
    if (order.size() > in_order)
      std::shuffle(order.begin() + 1, order.end(), std::mt19937(order.size()));
    return order;
  }

  void load_together(std::span<const std::size_t> batch) {
    std::vector<std::future<void>> loads;
    for (const std::size_t index : batch) {
      // An error here is dropped: the variant's trial meets it again, and reports it.
      loads.push_back(std::async(std::launch::async,
                                 [this, index] { family_.select(index, problem_, {}, {}); }));
    }
  }

  void run_trial(std::size_t index, Trial& trial) {
    try {
      const auto& cost = variants_.definition().cost;
      if (cost && !std::isfinite(cost(trial.variant, problem_))) {
        throw Error(ErrorKind::launch, "its cost rules it out for this problem");
      }
      const Selection selection =
          family_.select(index, problem_, SelectedBy::request, "it is being tuned");
      time_once(selection);
      trial.reason = verify(trial.variant);
      trial.status = trial.reason.empty() ? TrialStatus::measured : TrialStatus::wrong_result;
      if (trial.reason.empty()) trial.ms = measure(selection);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::fault) {
        throw Error(ErrorKind::fault,
                    support::format("tuning stopped at {}; rule it out by a constraint\n{}",
                                    to_string(trial.variant), error.summary()));
      }
      // A wrong argument is the caller's mistake, whichever variant meets it.
      const bool wrong_call = dynamic_cast<const ArgumentError*>(&error) != nullptr;
      if (!detail::is_variant_specific(error) || wrong_call) throw;
      const bool built = error.kind() != ErrorKind::compile && error.kind() != ErrorKind::load;
      trial.status = built ? TrialStatus::cannot_launch : TrialStatus::does_not_compile;
      trial.reason = detail::headline_of(error);
    }
  }

  double time_once(const Selection& selection) const {
    for (const auto& check : checks_) check.prepare();
    return context_.time_ms([&] { run_(selection); });
  }

  std::string verify(const Variant& variant) {
    for (const auto& check : checks_) {
      auto difference = check.has_expected() ? check.first_difference(options_.tolerance) : "";
      if (!difference.empty()) return difference;
    }
    if (!all_have_expected()) report_.reference = variant;
    for (auto& check : checks_) check.adopt_as_expected();
    return {};
  }

  double measure(const Selection& selection) {
    std::vector<double> times{time_once(selection)};
    const auto is_far_behind = [&] {
      return times.size() >= 3 && std::ranges::min(times) > 2 * best_ms_;
    };
    while (times.size() < options_.repeats && !is_far_behind() && !out_of_time())
      times.push_back(time_once(selection));
    std::ranges::sort(times);
    const double median = times[(times.size() - 1) / 2];
    best_ms_ = std::min(best_ms_, median);
    return median;
  }

  void conclude() {
    auto& trials = report_.trials;
    std::ranges::stable_sort(trials, {}, [](const Trial& t) { return std::pair(t.status, t.ms); });
    report_.seconds = clock_.elapsed_ms() / 1000;
    if (trials.front().status != TrialStatus::measured) return;

    const Device device = context_.device();
    report_.winner = {variants_.definition().name,
                      device.name(),
                      device.arch(),
                      device.is_emulated(),
                      problem_,
                      trials.front().variant,
                      trials.front().ms};
    family_.add(*report_.winner);
    const auto count = [&](TrialStatus status) {
      return std::ranges::count(trials, status, &Trial::status);
    };
    if (checks_.empty()) {
      report_.warning = "no outputs were named, so no result was checked";
    } else if (report_.reference && !options_.reference &&
               count(TrialStatus::wrong_result) > count(TrialStatus::measured)) {
      report_.warning = support::format(
          "most variants disagree with {}, which was taken as the reference only because it came "
          "first",
          to_string(*report_.reference));
    }
  }

  detail::FamilyState& family_;
  detail::VariantSet& variants_;
  const Context& context_;
  const Dim3& problem_;
  const Run& run_;
  const TuneOptions& options_;
  support::Stopwatch clock_;
  std::vector<detail::OutputCheck> checks_;
  double best_ms_ = INFINITY;
  TuneReport report_;
};

}  // namespace

TuneReport KernelFamily::tune(const Dim3& problem, const Run& run,
                              const TuneOptions& options) const {
  Tuner tuner(*state_, problem, run, options);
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

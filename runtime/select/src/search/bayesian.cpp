// Bayesian optimisation. A Gaussian process models the variants' speeds, and each trial goes to the
// candidate with the greatest expected improvement.
//
// The model is rebuilt every few trials, over a bounded number of trials and candidates, so that a
// proposal costs about the same however large the space is and however long the search has run.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/posterior.hpp"
#include "search/search.hpp"

namespace ptxrt::detail {
namespace {

constexpr std::size_t random_trials = 10;  ///< Those before the first model.
constexpr std::size_t max_modelled = 192;  ///< The trials that a new model is fitted to.

/// The candidates are the whole of a space up to this size. In a larger one they are a sample, and
/// the neighbours of the fastest variants and of the last model's favourites.
constexpr std::size_t max_candidates = 8192;
constexpr std::size_t sampled_candidates = 2048;
constexpr std::size_t neighbourhoods = 12;

/// From this trial on, every fifth changes just one parameter of the fastest variant. That finds
/// the lone fast variants which a smooth model gives no chance.
constexpr std::size_t first_local_trial = 60;
constexpr std::size_t local_period = 5;

/// What a trial costs beside its compile. While no compile takes longer, all count as equally
/// quick.
constexpr double quick_trial_ms = 250;

bool are_neighbours(const Point& a, const Point& b) {
  std::size_t differences = 0;
  for (std::size_t axis = 0; axis < a.size(); ++axis) differences += a[axis] != b[axis] ? 1 : 0;
  return differences == 1;
}

class BayesianSearch final : public Search {
 public:
  BayesianSearch(const SearchSpace& space, std::uint64_t seed)
      : Search(space, seed), covariance_(space.axes()) {
    if (space.has_at_most(max_candidates)) whole_space_ = space.all();
  }

  void report(const Point& point, std::optional<double> ms) override {
    const std::size_t index = indices_.at(point);
    proposals_[index].ms = ms ? std::max(*ms, 1e-9) : HUGE_VAL;
    ++results_;
    if (!ms || (fastest_ && proposals_[index].ms >= proposals_[*fastest_].ms)) return;
    fastest_ = index;
    if (whole_space_.empty()) posterior_.reset();  // Its neighbours must become candidates.
  }

  void report_compile(const Point& point, double ms) override {
    proposals_[indices_.at(point)].compile_ms = ms;
    weighs_cost_ = weighs_cost_ || ms > quick_trial_ms;
  }

 private:
  struct Proposal {
    Point point;
    std::optional<double> ms{};  ///< nullopt until the result; infinite for a rejected variant.
    double compile_ms = 0;
  };

  void note_proposal(const Point& point) override {
    indices_.emplace(point, proposals_.size());
    proposals_.push_back({point});
  }

  std::optional<Point> choose() override {
    if (proposals_.size() < random_trials || results_ < 2 || !fastest_) return draw_new();
    const bool is_due = results_ >= fitted_at_ + (fitted_at_ < max_modelled ? 10 : 32);
    if (is_due || !posterior_ || modelled_until_ != proposals_.size()) rebuild(is_due);

    improvements_ = posterior_->expected_improvements(scores());
    if (weighs_cost_) divide_by_cost();
    const bool is_local =
        proposals_.size() >= first_local_trial && proposals_.size() % local_period == 0;
    std::optional<std::size_t> index = is_local ? most_promising(true) : std::nullopt;
    if (!index) index = most_promising(false);
    if (!index) return draw_new();
    posterior_->observe(*index);
    is_taken_[*index] = true;
    modelled_.push_back(modelled_until_++);
    return posterior_->points()[*index];
  }

  /// Makes the improvements ones per second. Unrolling can make a compile a hundred times longer,
  /// and a few such variants would keep every compiler busy to the end of the budget.
  void divide_by_cost() {
    std::vector<Posterior::Bound> log_costs;
    double mean = 0;
    for (const std::size_t trial : modelled_) {
      const Proposal& proposal = proposals_[trial];
      log_costs.push_back(
          {std::log(quick_trial_ms + proposal.compile_ms), proposal.ms && proposal.compile_ms > 0});
      mean += log_costs.back().value / static_cast<double>(modelled_.size());
    }
    for (auto& cost : log_costs) cost.value -= mean;
    const std::vector<float> predicted = posterior_->predictions(log_costs);
    for (std::size_t i = 0; i < improvements_.size(); ++i)
      improvements_[i] *= std::exp(-predicted[i]);
  }

  [[nodiscard]] std::optional<std::size_t> most_promising(bool beside_fastest) const {
    std::optional<std::size_t> best;
    for (std::size_t i = 0; i < improvements_.size(); ++i) {
      if (is_taken_[i] || (best && improvements_[i] <= improvements_[*best])) continue;
      if (!beside_fastest || are_neighbours(posterior_->points()[i], proposals_[*fastest_].point))
        best = i;
    }
    return best;
  }

  /// The centred scores of the modelled trials, where they have results. A score adds the speed,
  /// relative to the fastest, to a function of the rank, so it tells the leaders apart whether the
  /// times span percents or powers of ten. A rejected variant scores as the slowest.
  [[nodiscard]] std::vector<std::optional<double>> scores() const {
    std::vector<std::optional<double>> values;
    std::vector<double> sorted;
    for (const std::size_t trial : modelled_) {
      const auto ms = values.emplace_back(proposals_[trial].ms);
      if (ms && std::isfinite(*ms)) sorted.push_back(*ms);
    }
    std::ranges::sort(sorted);
    double sum = 0;
    double count = 0;
    for (auto& value : values) {
      if (!value) continue;
      const double ms = std::min(*value, sorted.back());
      const auto not_faster =
          static_cast<double>(sorted.end() - std::ranges::lower_bound(sorted, ms));
      const double quantile = (not_faster - 0.5) / static_cast<double>(sorted.size());
      value = sorted.front() / ms + quantile * quantile;
      sum += *value;
      ++count;
    }
    for (auto& value : values) {
      if (value) *value -= sum / count;
    }
    return values;
  }

  void rebuild(bool refit) {
    choose_modelled_trials();
    std::vector<Point> points;
    for (const std::size_t trial : modelled_) points.push_back(proposals_[trial].point);
    if (refit) {
      std::vector<double> known;
      for (const auto& score : scores()) known.push_back(score.value());
      covariance_.fit(points, known, results_ <= max_modelled ? 6 : 2);
      fitted_at_ = results_;
    }
    for (std::size_t trial = 0; trial < proposals_.size(); ++trial) {
      if (proposals_[trial].ms) continue;
      modelled_.push_back(trial);
      points.push_back(proposals_[trial].point);
    }
    modelled_until_ = proposals_.size();

    for (const Point& point : whole_space_.empty() ? gather_candidates() : whole_space_) {
      if (is_new(point)) points.push_back(point);
    }
    is_taken_.assign(points.size(), false);
    posterior_.emplace(covariance_, std::move(points));
    for (std::size_t i = 0; i < modelled_.size(); ++i) {
      posterior_->observe(i);
      is_taken_[i] = true;
    }
    keep_favourites();
  }

  /// The trials with results, fastest first. Of too many, the fastest and a sample of the others.
  void choose_modelled_trials() {
    modelled_.clear();
    for (std::size_t trial = 0; trial < proposals_.size(); ++trial) {
      if (proposals_[trial].ms) modelled_.push_back(trial);
    }
    std::ranges::sort(modelled_, {},
                      [&](std::size_t i) { return std::pair(*proposals_[i].ms, i); });
    if (modelled_.size() <= max_modelled) return;
    for (std::size_t i = max_modelled / 2; i < max_modelled; ++i)
      std::swap(modelled_[i], modelled_[i + random().below(modelled_.size() - i)]);
    modelled_.resize(max_modelled);
  }

  void keep_favourites() {
    if (!whole_space_.empty()) return;
    const auto improvements = posterior_->expected_improvements(scores());
    std::vector<std::size_t> order(improvements.size() - modelled_.size());
    std::iota(order.begin(), order.end(), modelled_.size());
    std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(-improvements[i], i); });
    order.resize(std::min(order.size(), sampled_candidates / 8));
    favourites_.clear();
    for (const std::size_t index : order) favourites_.push_back(posterior_->points()[index]);
  }

  std::vector<Point> gather_candidates() {
    std::vector<Point> points = favourites_;
    for (std::size_t i = 0; i < neighbourhoods; ++i) {
      if (i < favourites_.size()) add_neighbours(favourites_[i], points);
      if (i < results_) add_neighbours(proposals_[modelled_[i]].point, points);
    }
    // Where conditions tie parameters together, only a change of several leads to a valid variant.
    for (std::size_t i = 0; i < sampled_candidates / 2; ++i) {
      Point point = proposals_[modelled_[random().below(std::min(neighbourhoods, results_))]].point;
      for (std::size_t changes = 2 + random().below(3); changes > 0; --changes) {
        const std::size_t axis = random().below(point.size());
        point[axis] = random_value(axis);
      }
      if (space().contains(point)) points.push_back(std::move(point));
    }
    // A draw from a space that is not counted is a search of its own.
    const std::size_t draws = space().size() ? sampled_candidates : sampled_candidates / 16;
    for (std::size_t i = 0; i < draws; ++i) {
      auto point = space().draw(random());
      if (!point) break;
      points.push_back(std::move(*point));
    }
    std::ranges::sort(points);
    points.erase(std::unique(points.begin(), points.end()), points.end());
    return points;
  }

  /// Adds the variants that differ in one parameter. Of a parameter with many values, those with
  /// the nearest values and with some others.
  void add_neighbours(const Point& centre, std::vector<Point>& points) {
    constexpr std::uint32_t max_values = 48;
    constexpr std::uint32_t reach = 8;
    for (std::size_t axis = 0; axis < centre.size(); ++axis) {
      const auto size = static_cast<std::uint32_t>(space().axes()[axis].values.size());
      Point point = centre;
      for (std::uint32_t i = 0; i < std::min(size, max_values); ++i) {
        const bool is_near = size <= max_values || i <= 2 * reach;
        point[axis] =
            is_near ? (centre[axis] + i + size - reach % size) % size : random_value(axis);
        if (is_new(point) && space().contains(point)) points.push_back(point);
      }
    }
  }

  std::uint32_t random_value(std::size_t axis) {
    return static_cast<std::uint32_t>(random().below(space().axes()[axis].values.size()));
  }

  std::vector<Point> whole_space_;  ///< Empty if the space is too large.
  std::vector<Proposal> proposals_;
  std::map<Point, std::size_t> indices_;  ///< Into `proposals_`.
  std::size_t results_ = 0;
  std::optional<std::size_t> fastest_;
  bool weighs_cost_ = false;

  Covariance covariance_;
  std::size_t fitted_at_ = 0;  ///< The number of results at the last fit.
  std::optional<Posterior> posterior_;
  std::vector<std::size_t> modelled_;  ///< The proposal of each observation of the posterior.
  std::size_t modelled_until_ = 0;     ///< The proposals that the posterior knows of.
  std::vector<bool> is_taken_;         ///< By the posterior's points.
  std::vector<float> improvements_;    ///< Likewise.
  std::vector<Point> favourites_;      ///< The last model's most promising candidates.
};

}  // namespace

std::unique_ptr<Search> make_bayesian_search(const SearchSpace& space, std::uint64_t seed) {
  return std::make_unique<BayesianSearch>(space, seed);
}

}  // namespace ptxrt::detail

#include "search/search.hpp"

#include <utility>

namespace ptxrt::detail {
namespace {

/// Up to this many variants are all tried soon, so their order does not matter.
constexpr std::size_t few_variants = 8;

class ExhaustiveSearch final : public Search {
 public:
  ExhaustiveSearch(const SearchSpace& space, std::uint64_t seed) : Search(space, seed) {
    constexpr std::size_t max_sorted = 1U << 16U;
    if (space.has_at_most(max_sorted)) sorted_ = space.all();
  }

 private:
  std::optional<Point> choose() override {
    while (next_ < *space().size()) {
      Point point = sorted_.empty() ? space().at(next_) : sorted_[next_];
      ++next_;
      if (is_new(point)) return point;
    }
    return std::nullopt;
  }

  std::vector<Point> sorted_;
  std::uint64_t next_ = 0;
};

class RandomSearch final : public Search {
 public:
  using Search::Search;

 private:
  std::optional<Point> choose() override { return draw_new(); }
};

}  // namespace

std::optional<Point> Search::propose() {
  if (space_.size() == proposed_.size()) return std::nullopt;
  auto point = choose();
  if (point) claim(*point);
  return point;
}

bool Search::claim(const Point& point) {
  if (!proposed_.insert(point).second) return false;
  note_proposal(point);
  return true;
}

std::optional<Point> Search::draw_new() {
  if (!space_.size()) {
    constexpr int max_repeats = 64;
    for (int repeats = 0; repeats < max_repeats; ++repeats) {
      auto point = space_.draw(random_);
      if (!point || is_new(*point)) return point;
    }
    return std::nullopt;
  }
  const auto index_at = [this](std::uint64_t place) -> std::uint64_t& {
    return moved_.try_emplace(place, place).first->second;
  };
  while (shuffled_ < *space_.size()) {
    const std::uint64_t place = shuffled_ + random_.below(*space_.size() - shuffled_);
    const std::uint64_t displaced = index_at(shuffled_);
    Point point = space_.at(std::exchange(index_at(place), displaced));
    moved_.erase(shuffled_++);
    if (is_new(point)) return point;
  }
  return std::nullopt;
}

SearchStrategy strategy_for(const SearchSpace& space, const TuneOptions& options) {
  if (options.max_trials == 0) throw Error(ErrorKind::usage, "a search needs at least one trial");
  if (options.strategy == SearchStrategy::exhaustive && !space.size()) {
    throw Error(ErrorKind::usage,
                "the variants are too many to count, so no search of them can be exhaustive; "
                "choose another strategy");
  }
  if (options.strategy != SearchStrategy::automatic) return options.strategy;
  return space.has_at_most(few_variants) ? SearchStrategy::exhaustive : SearchStrategy::bayesian;
}

std::unique_ptr<Search> make_search(SearchStrategy strategy, const SearchSpace& space,
                                    std::uint64_t seed) {
  if (strategy == SearchStrategy::exhaustive)
    return std::make_unique<ExhaustiveSearch>(space, seed);
  if (strategy == SearchStrategy::random) return std::make_unique<RandomSearch>(space, seed);
  return make_bayesian_search(space, seed);
}

}  // namespace ptxrt::detail

// The strategies that choose which variants a tuning tries.
#pragma once

#include <memory>

#include "ptxrt/tuning.hpp"
#include "search/space.hpp"

namespace ptxrt::detail {

/// Proposes each variant of a space at most once. Several proposals may await their results.
class Search {
 public:
  Search(const SearchSpace& space, std::uint64_t seed) : space_(space), random_(seed) {}
  Search(const Search&) = delete;
  Search(Search&&) = delete;
  Search& operator=(const Search&) = delete;
  Search& operator=(Search&&) = delete;
  virtual ~Search() = default;

  /// The variant to try next; nullopt if none is left.
  std::optional<Point> propose();

  /// Counts a variant that the caller chose as a proposal. Returns false if it was one before.
  bool claim(const Point& point);

  /// The result of a proposal: its time, or nullopt if it was rejected.
  virtual void report(const Point& /*point*/, std::optional<double> /*ms*/) {}

  /// The time that a proposal's compile has taken, or before its result, has taken so far. A search
  /// that is told of these prefers variants that are quick to try.
  virtual void report_compile(const Point& /*point*/, double /*ms*/) {}

 protected:
  virtual std::optional<Point> choose() = 0;
  virtual void note_proposal(const Point& /*point*/) {}

  [[nodiscard]] const SearchSpace& space() const { return space_; }
  [[nodiscard]] Random& random() { return random_; }
  [[nodiscard]] bool is_new(const Point& point) const { return !proposed_.contains(point); }

  /// A random variant that is new.
  std::optional<Point> draw_new();

 private:
  const SearchSpace& space_;
  Random random_;
  std::set<Point> proposed_;

  // A Fisher-Yates shuffle of the space's indices, of which only the moved ones are stored.
  std::uint64_t shuffled_ = 0;
  std::map<std::uint64_t, std::uint64_t> moved_;
};

/// Replaces `automatic` by a strategy. Throws if the one asked for cannot search this space.
SearchStrategy strategy_for(const SearchSpace& space, const TuneOptions& options);

std::unique_ptr<Search> make_search(SearchStrategy strategy, const SearchSpace& space,
                                    std::uint64_t seed);

std::unique_ptr<Search> make_bayesian_search(const SearchSpace& space, std::uint64_t seed);

}  // namespace ptxrt::detail

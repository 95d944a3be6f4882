#pragma once

#include <cmath>

#include "search/search.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::detail {

/// The course of one search: its strategy, its trials so far, and when it ends.
class TrialLog {
 public:
  TrialLog(const SearchSpace& space, const TuneOptions& options);

  [[nodiscard]] Search& search() { return *search_; }

  /// The trials in the order of the search.
  [[nodiscard]] std::vector<Trial>& trials() { return trials_; }
  [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }

  /// Adds the result of a proposal. add() also reports progress.
  void add(Trial trial);
  void take_over(Trial trial);

  /// Tells the search what a compile has taken, unless it is the trials that are limited.
  void note_compile(const Variant& variant, double ms);

  [[nodiscard]] double best_ms() const { return best_ms_; }
  [[nodiscard]] double seconds() const { return clock_.elapsed_ms() / 1000; }
  [[nodiscard]] bool is_out_of_time() const { return seconds() > options_.budget_seconds; }
  [[nodiscard]] bool is_stopped() const { return options_.stop && options_.stop(); }

  /// Whether the limit on trials allows one more, beside `pending` that are under way.
  [[nodiscard]] bool has_room(std::size_t pending = 0) const;

  /// Whether the caller or the budget has ended the search.
  [[nodiscard]] bool is_over() const;

  /// The trials, fastest first, and a winner with its variant, time and trials.
  [[nodiscard]] TuneReport report() const;

 private:
  const SearchSpace& space_;
  const TuneOptions& options_;
  support::Stopwatch clock_;
  SearchStrategy strategy_;
  std::unique_ptr<Search> search_;
  std::vector<Trial> trials_;
  double best_ms_ = INFINITY;
};

}  // namespace ptxrt::detail

#pragma once

#include "recent_selections.hpp"
#include "support/fork.hpp"
#include "tune/load_queue.hpp"
#include "variant_set.hpp"

namespace ptxrt::detail {

/// A request to a family: a problem, and perhaps a block or parameter values to match.
struct Query {
  Problem problem;
  const Dim3* block = nullptr;
  const Variant* values = nullptr;
};

struct Choice {
  Variant variant;
  SelectedBy how;
  std::string reason;
  bool is_doubtful = false;  ///< Whether the reason deserves a warning.
};

class FamilyState {
 public:
  FamilyState(const Context& context, FamilyDefinition definition, TuningResults results);

  [[nodiscard]] VariantSet& variants() { return variants_; }

  /// The best variant for a query. Results are cached until the next tuning.
  Selection resolve(const Query& query);

  /// As resolve(), for a problem without keys. A recent problem takes no lock.
  Selection best(const Dim3& problem);

  /// Loads one variant and checks its launch configuration. Throws if either fails.
  Selection select(Choice choice, const Problem& problem,
                   VariantSet::Keep keep = VariantSet::Keep::always);

  /// The results as they are now; a later add() does not change them.
  [[nodiscard]] std::shared_ptr<const TuningResults> tuning() const;
  void add(TuningWinner winner);

  /// Keeps a tuning's queue until its last compiles end, since a compile cannot be cancelled.
  void keep_until_idle(std::unique_ptr<LoadQueue> queue);

 private:
  using Sizes = std::array<std::int64_t, 7>;

  /// A query's sizes, parameter values and keys.
  using Key = std::tuple<Sizes, Variant::Values, Variant::Values>;

  VariantSet variants_;
  RecentSelections recent_;
  std::atomic<std::uint64_t> generation_ = 0;  ///< The number of calls of add().
  mutable support::SharedMutex mutex_;
  std::shared_ptr<const TuningResults> tuning_;
  std::map<Key, Selection, std::less<>> selections_;
  std::atomic<bool> has_warned_ = false;
  std::vector<std::unique_ptr<LoadQueue>> closed_queues_;  ///< Last, as their threads use the rest.
};

/// `winners` are the tuning results that apply, best first. Throws if no variant fits the query.
Choice choose_variant(VariantSet& variants, const Query& query,
                      const std::vector<const TuningWinner*>& winners);

}  // namespace ptxrt::detail

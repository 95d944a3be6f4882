#pragma once

#include "support/fork.hpp"
#include "variant_set.hpp"

namespace ptxrt::detail {

/// A request to a family: a problem size, and perhaps a block or parameter values to match.
struct Query {
  const Dim3& problem;
  const Dim3* block = nullptr;
  const Variant* values = nullptr;
};

class FamilyState {
 public:
  FamilyState(const Context& context, FamilyDefinition definition, TuningResults results)
      : variants_(context, std::move(definition)), tuning_(std::move(results)) {}

  [[nodiscard]] VariantSet& variants() { return variants_; }

  /// The best variant for a query. Results are cached until the next tuning.
  Selection resolve(const Query& query);

  /// Loads one variant and checks its launch configuration. Throws if either fails.
  Selection select(std::size_t index, const Dim3& problem, SelectedBy how, std::string reason);

  [[nodiscard]] TuningResults tuning() const;
  void add(TuningWinner winner);

 private:
  using Sizes = std::array<std::int64_t, 7>;

  VariantSet variants_;
  mutable support::SharedMutex mutex_;
  TuningResults tuning_;
  std::size_t tunings_ = 0;
  std::map<std::tuple<Sizes, Variant::Values>, Selection, std::less<>> selections_;
};

struct Choice {
  std::size_t index;
  SelectedBy how;
  std::string reason;
};

/// `winners` are the tuning results that apply, best first. Throws if no variant fits the query.
Choice choose_variant(VariantSet& variants, const Query& query,
                      const std::vector<TuningWinner>& winners);

}  // namespace ptxrt::detail

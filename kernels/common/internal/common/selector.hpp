// Chooses among an operation's variants, by tuning results where they apply and otherwise by cost.
#pragma once

#include <map>

#include "ptxrt/family.hpp"
#include "support/fork.hpp"

namespace ptxrt::ops {

/// The part of a problem's description that tuning results are stored under. It leaves out the
/// operands' addresses, so that moving a matrix never changes the bits of a result.
struct TuningKey {
  Dim3 sizes;

  /// What sets the problem apart from the plain one of these sizes, such as " NT". It is appended
  /// to the family's name. The plain problem is untransposed, contiguous and not batched.
  std::string suffix{};
};

/// An operation's kernel families, one for each suffix that has been tuned. It is thread-safe.
class Selector {
 public:
  /// `definition` has no constraint: `variants` are the ones to choose from. Its cost is that of
  /// the plain problem.
  Selector(Context context, FamilyDefinition definition, std::vector<Variant> variants,
           TuningResults tuning);

  /// Whether any variant has a finite cost for these sizes.
  [[nodiscard]] bool can_solve(const Dim3& sizes);

  /// A tuning winner with the key's suffix; else one of the plain problem; else one with any other
  /// suffix; else the variant of the least cost.
  [[nodiscard]] Selection best(const TuningKey& key);

  /// KernelFamily::tune(), among the variants that cost at most five times the least.
  TuneReport tune(const TuningKey& key, const std::function<void(const Selection&)>& run,
                  const TuneOptions& options);

  [[nodiscard]] std::vector<Variant> variants() { return family("").variants(); }

  /// The results passed to the constructor, plus those measured since.
  [[nodiscard]] TuningResults tuning();

 private:
  /// The suffixes that have a winner in reach of the key, in the order that best() tries them.
  std::vector<std::string> tuned_suffixes(const TuningKey& key);

  double least_cost(const Dim3& sizes);
  KernelFamily family(const std::string& suffix);

  Context context_;
  FamilyDefinition definition_;
  std::vector<Variant> variants_;

  support::Mutex mutex_;
  TuningResults tuning_;
  std::map<std::string, KernelFamily> families_;  ///< By suffix, each made on first use.

  /// The latest result of least_cost(), which is asked once for each variant.
  std::optional<std::pair<Dim3, double>> least_;
};

}  // namespace ptxrt::ops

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
  /// to the family's name. The plain problem is untransposed and contiguous.
  std::string suffix{};

  bool operator==(const TuningKey&) const = default;
};

/// An operation's kernel families, one for each suffix. It is thread-safe.
class Selector {
 public:
  /// The family for a suffix, with the cost of its problems. It needs no constraint and no suffix
  /// in its name.
  using Define = std::function<FamilyDefinition(const std::string& suffix)>;

  /// `variants` are the ones to choose from.
  Selector(Context context, Define define, std::vector<Variant> variants, TuningResults tuning);

  /// Whether any variant has a finite cost for the problem.
  [[nodiscard]] bool can_solve(const TuningKey& key);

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

  double least_cost(const TuningKey& key);
  KernelFamily family(const std::string& suffix);

  Context context_;
  Define define_;
  FamilyDefinition plain_;
  std::vector<Variant> variants_;

  support::Mutex mutex_;
  TuningResults tuning_;
  std::map<std::string, KernelFamily> families_;  ///< By suffix, each made on first use.

  /// The latest result of least_cost(), which is asked once for each variant.
  std::optional<std::pair<TuningKey, double>> least_;
};

}  // namespace ptxrt::ops

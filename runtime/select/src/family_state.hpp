#pragma once

#include "support/fork.hpp"
#include "variant_set.hpp"

namespace ptxrt::detail {

/// What a caller asks of a family.
struct Question {
  const Dim3& problem;
  const Dim3* block = nullptr;
  const Variant* values = nullptr;
};

class FamilyState {
 public:
  FamilyState(const Context& context, FamilyDefinition definition, TuningResults results)
      : members_(context, std::move(definition)), tuning_(std::move(results)) {}

  [[nodiscard]] Members& members() { return members_; }

  /// Remembers its answers.
  Selection answer(const Question& question);

  /// One member, loaded and checked for its launch; or throws.
  Selection select(std::size_t index, const Dim3& problem, SelectedBy how, std::string reason);

  [[nodiscard]] TuningResults tuning() const;
  void add(TuningWinner winner);

 private:
  using Sizes = std::array<std::int64_t, 7>;

  Members members_;
  mutable support::SharedMutex mutex_;
  TuningResults tuning_;
  std::size_t tunings_ = 0;
  std::map<std::tuple<Sizes, Variant::Values>, Selection, std::less<>> answers_;
};

struct Choice {
  std::size_t index;
  SelectedBy how;
  std::string reason;
};

/// `winners` are those that apply, best first. Throws if no member can answer the question.
Choice choose_member(Members& members, const Question& question,
                     const std::vector<TuningWinner>& winners);

}  // namespace ptxrt::detail

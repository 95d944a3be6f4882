// Solves the conditions of a search space. Axes that no condition links are independent, so a space
// is the product of small groups, which can mostly be listed even where the space cannot.
#pragma once

#include "expression/tree.hpp"
#include "search/point.hpp"

namespace ptxrt::detail {

/// One operand of a condition's outermost `and`.
struct Clause {
  Expression condition;
  const expression::Node* node;
  std::vector<std::pair<std::size_t, std::size_t>> slots_and_axes{};
};

/// Splits conditions into clauses. Throws if one has a name that is not an axis.
std::vector<Clause> clauses_of(const std::vector<Expression>& conditions,
                               const std::vector<Axis>& axes);

/// Axes that clauses link, and the combinations of their values that satisfy those clauses.
class AxisGroup {
 public:
  /// Every solution extends one of the partial points `seeds`. `axes` must outlive the group.
  AxisGroup(const std::vector<Axis>& axes, std::vector<std::size_t> members,
            std::vector<Clause> clauses, std::vector<Point> seeds);

  /// The number of solutions; nullopt if they are too many, or too hard to find, to list.
  [[nodiscard]] std::optional<std::size_t> count() const { return count_; }

  /// Sets the group's axes of `point` to a listed solution. Solution 0 has the earliest values.
  void put(std::size_t solution, Point& point) const;

  /// Sets them to a random solution, which is uniform if they are listed. Returns false if it finds
  /// none within `steps`, which it counts down.
  bool draw(Random& random, Point& point, std::size_t& steps) const;

  [[nodiscard]] bool satisfies(const Point& point) const;

 private:
  class Search;

  void order_for_pruning();
  void list_solutions();

  const std::vector<Axis>* axes_;
  std::vector<std::size_t> members_;  ///< The group's axes, in the order that a search sets them.
  std::vector<Clause> clauses_;
  std::vector<Point> seeds_;

  std::vector<std::vector<expression::Value>> values_;  ///< By axis.
  std::vector<expression::Interval> ranges_;            ///< By axis.
  std::vector<std::vector<std::size_t>> clauses_on_;    ///< By axis.

  std::optional<std::size_t> count_;
  std::vector<std::uint32_t> solutions_;  ///< For each, a value for each of `members_`.
};

}  // namespace ptxrt::detail

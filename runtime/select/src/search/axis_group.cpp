#include "search/axis_group.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "support/access.hpp"
#include "support/format.hpp"

namespace ptxrt::detail {

using expression::Interval;
using expression::Node;
using expression::Value;

namespace {

void add_clauses(const Expression& condition, const Node& node, std::vector<Clause>& clauses) {
  constexpr std::size_t max_clauses = 4096;
  if (node.kind != Node::Kind::logical_and || clauses.size() >= max_clauses)
    return clauses.push_back({condition, &node});
  for (const auto& operand : node.operands) add_clauses(condition, *operand, clauses);
}

}  // namespace

std::vector<Clause> clauses_of(const std::vector<Expression>& conditions,
                               const std::vector<Axis>& axes) {
  std::vector<Clause> clauses;
  for (const Expression& condition : conditions)
    add_clauses(condition, *Access::state(condition)->root, clauses);
  for (Clause& clause : clauses) {
    const ExpressionTree& tree = *Access::state(clause.condition);
    for (const std::size_t slot : clause.node->free_slots) {
      const auto axis = std::ranges::find(axes, tree.names[slot], &Axis::name);
      if (axis == axes.end()) tree.refuse("there is no parameter " + tree.names[slot]);
      clause.slots_and_axes.emplace_back(slot, axis - axes.begin());
    }
  }
  return clauses;
}

/// A backtracking search. After each axis that it sets, it checks the clauses on that axis: exactly
/// where all their axes are set, and otherwise by interval arithmetic.
class AxisGroup::Search {
 public:
  /// With `random`, the values of each axis are tried in a random order.
  Search(const AxisGroup& group, std::size_t max_steps, Random* random = nullptr)
      : group_(group), steps_left_(max_steps), random_(random) {}

  /// Calls `found` for each solution that extends `seed`. Returns false if that stops the search by
  /// returning false, or if the steps run out.
  bool run(const Point& seed, const std::function<bool(const Point&)>& found) {
    point_ = seed;
    found_ = &found;
    return !holds_so_far() || descend(0, false);
  }

  /// Checks a whole point. A clause without a value, as after a division by zero, is an error only
  /// if all others hold. So `B != 0 and A % B == 0` works in whatever order they are checked.
  bool accepts(const Point& point) {
    point_ = point;
    failed_ = nullptr;
    if (!holds_so_far()) return false;
    if (failed_ != nullptr)
      Access::state(failed_->condition)->refuse(failure_, values_in(*failed_));
    return true;
  }

  [[nodiscard]] std::size_t steps_left() const { return steps_left_; }

 private:
  bool holds_so_far() {
    return std::ranges::all_of(group_.clauses_, [this](const Clause& c) { return may_hold(c); });
  }

  bool descend(std::size_t depth, bool in_doubt) {
    in_doubt = in_doubt || failed_ != nullptr;
    if (depth == group_.members_.size())
      return (in_doubt && !accepts(Point(point_))) || (*found_)(point_);
    const std::size_t axis = group_.members_[depth];
    if (point_[axis] != unset) return descend(depth + 1, in_doubt);

    const std::size_t size = group_.values_[axis].size();
    std::size_t value = random_ != nullptr ? random_->below(size) : 0;
    const std::size_t stride = random_ != nullptr ? random_stride(size) : 1;
    for (std::size_t tried = 0; tried < size; ++tried, value = (value + stride) % size) {
      if (steps_left_ == 0) return false;
      --steps_left_;
      point_[axis] = static_cast<std::uint32_t>(value);
      failed_ = nullptr;
      const bool fits = std::ranges::all_of(group_.clauses_on_[axis], [this](std::size_t clause) {
        return may_hold(group_.clauses_[clause]);
      });
      if (fits && !descend(depth + 1, in_doubt)) return false;
    }
    point_[axis] = unset;
    return true;
  }

  /// A stride that visits each of `size` values once.
  std::size_t random_stride(std::size_t size) {
    std::size_t stride = 1 + random_->below(size);
    while (std::gcd(stride, size) != 1) ++stride;
    return stride;
  }

  bool may_hold(const Clause& clause) {
    const ExpressionTree& tree = *Access::state(clause.condition);
    slots_.resize(std::max(slots_.size(), tree.names.size()));
    intervals_.resize(slots_.size());
    bool is_complete = true;
    for (const auto& [slot, axis] : clause.slots_and_axes) {
      const std::uint32_t value = point_[axis];
      const bool has_value = value != unset && (*group_.axes_)[axis].values[value].has_value();
      slots_[slot] = has_value ? &group_.values_[axis][value] : nullptr;
      is_complete = is_complete && value != unset;
    }
    if (!is_complete) {
      for (const auto& [slot, axis] : clause.slots_and_axes)
        intervals_[slot] =
            slots_[slot] != nullptr ? Interval::of(*slots_[slot]) : group_.ranges_[axis];
      return !bounds_of(*clause.node, intervals_).is_false();
    }
    try {
      return tree.evaluate(*clause.node, slots_).is_true();
    } catch (const expression::NoValue& failure) {
      if (failed_ == nullptr) std::tie(failed_, failure_) = std::pair(&clause, failure);
      return true;
    }
  }

  [[nodiscard]] Variant values_in(const Clause& clause) const {
    Variant variant;
    for (const auto& [slot, index] : clause.slots_and_axes) {
      const Axis& axis = (*group_.axes_)[index];
      if (const auto& value = axis.values[point_[index]]) variant.set(axis.name, *value);
    }
    return variant;
  }

  const AxisGroup& group_;
  std::size_t steps_left_;
  Random* random_;
  const std::function<bool(const Point&)>* found_ = nullptr;
  Point point_;
  std::vector<const Value*> slots_;
  std::vector<Interval> intervals_;
  const Clause* failed_ = nullptr;  ///< A clause without a value, since this was last cleared.
  expression::NoValue failure_;
};

AxisGroup::AxisGroup(const std::vector<Axis>& axes, std::vector<std::size_t> members,
                     std::vector<Clause> clauses, std::vector<Point> seeds)
    : axes_(&axes),
      members_(std::move(members)),
      clauses_(std::move(clauses)),
      seeds_(std::move(seeds)),
      values_(axes.size()),
      ranges_(axes.size(), {HUGE_VAL, -HUGE_VAL}),
      clauses_on_(axes.size()) {
  for (const std::size_t axis : members_) {
    for (const auto& text : axes[axis].values) {
      const auto [low, high] =
          Interval::of(values_[axis].emplace_back(Value::of_setting(text.value_or(""))));
      ranges_[axis] = {std::min(ranges_[axis].low, low), std::max(ranges_[axis].high, high)};
    }
  }
  for (std::size_t clause = 0; clause < clauses_.size(); ++clause) {
    for (const auto& [slot, axis] : clauses_[clause].slots_and_axes)
      clauses_on_[axis].push_back(clause);
  }
  order_for_pruning();
  list_solutions();
}

/// Puts next the axes of whichever clause the fewest combinations complete.
void AxisGroup::order_for_pruning() {
  auto unplaced = members_.begin();
  const auto is_unplaced = [&](std::size_t axis) {
    return std::find(unplaced, members_.end(), axis) != members_.end();
  };
  for (;;) {
    const Clause* cheapest = nullptr;
    double least = HUGE_VAL;
    for (const Clause& clause : clauses_) {
      double combinations = 0;
      for (const auto& [slot, axis] : clause.slots_and_axes) {
        if (is_unplaced(axis))
          combinations = std::max(combinations, 1.0) * static_cast<double>(values_[axis].size());
      }
      if (combinations > 0 && combinations < least)
        std::tie(cheapest, least) = std::pair(&clause, combinations);
    }
    if (cheapest == nullptr) return;
    for (const auto& [slot, axis] : cheapest->slots_and_axes) {
      if (is_unplaced(axis)) {
        std::iter_swap(unplaced, std::find(unplaced, members_.end(), axis));
        ++unplaced;
      }
    }
  }
}

void AxisGroup::list_solutions() {
  // Up to a million combinations are always listed. More are if pruning leaves few to look at.
  constexpr double always_listed = 1e6;
  double combinations = 0;
  for (const Point& seed : seeds_) {
    double product = 1;
    for (const std::size_t axis : members_)
      product *= seed[axis] == unset ? static_cast<double>(values_[axis].size()) : 1;
    combinations += product;
  }
  const bool is_small = combinations <= always_listed || (clauses_.empty() && members_.size() == 1);
  const std::size_t max_steps = is_small ? SIZE_MAX : 300'000;

  std::size_t count = 0;
  std::size_t earliest_at = 0;
  Point earliest;
  const std::function keep = [&](const Point& point) {
    if (count == 0 || (seeds_.size() == 1 && point < earliest))
      std::tie(earliest, earliest_at) = std::tie(point, count);
    for (const std::size_t axis : members_) solutions_.push_back(point[axis]);
    ++count;
    return true;
  };
  Search search(*this, max_steps);
  if (!std::ranges::all_of(seeds_, [&](const Point& seed) { return search.run(seed, keep); })) {
    solutions_ = std::vector<std::uint32_t>();
    return;
  }
  count_ = count;
  const auto start_of = [&](std::size_t at) { return solutions_.data() + at * members_.size(); };
  if (count != 0) std::rotate(start_of(0), start_of(earliest_at), start_of(earliest_at + 1));
}

void AxisGroup::put(std::size_t solution, Point& point) const {
  for (std::size_t i = 0; i < members_.size(); ++i)
    point[members_[i]] = solutions_[solution * members_.size() + i];
}

bool AxisGroup::draw(Random& random, Point& point, std::size_t& steps) const {
  if (count_ && *count_ != 0) put(random.below(*count_), point);
  if (count_) return *count_ != 0;

  bool is_found = false;
  const std::function keep = [&](const Point& solution) {
    for (const std::size_t axis : members_) point[axis] = solution[axis];
    is_found = true;
    return false;
  };
  // Restarts keep an unlucky first value from using up the steps.
  for (std::size_t patience = 256; !is_found && steps != 0; patience += patience / 4) {
    const std::size_t allowed = std::min(patience, steps);
    Search search(*this, allowed, &random);
    search.run(seeds_[random.below(seeds_.size())], keep);
    steps -= std::max<std::size_t>(1, allowed - search.steps_left());
  }
  return is_found;
}

bool AxisGroup::satisfies(const Point& point) const { return Search(*this, 0).accepts(point); }

}  // namespace ptxrt::detail

#include "search/space.hpp"

#include <algorithm>
#include <numeric>

namespace ptxrt::detail {
namespace {

std::size_t label_of(const Clause& clause, const std::vector<std::size_t>& labels) {
  return clause.slots_and_axes.empty() ? 0 : labels[clause.slots_and_axes.front().second];
}

/// A label for each axis, which is equal for axes that clauses link. Label 0 has the axes of the
/// bases, and the clauses without axes.
std::vector<std::size_t> label_groups(std::size_t axis_count,
                                      const std::set<std::vector<bool>>& base_masks,
                                      const std::vector<Clause>& clauses) {
  std::vector<std::size_t> labels(axis_count);
  std::iota(labels.begin(), labels.end(), 1);
  for (const auto& mask : base_masks) {
    for (std::size_t axis = 0; axis < axis_count; ++axis) labels[axis] *= mask[axis] ? 0 : 1;
  }
  for (const Clause& clause : clauses) {
    for (const auto& [slot, axis] : clause.slots_and_axes) {
      const auto [kept, merged] = std::minmax({label_of(clause, labels), labels[axis]});
      std::ranges::replace(labels, merged, kept);
    }
  }
  return labels;
}

}  // namespace

SearchSpace::SearchSpace(SpaceDefinition definition) : definition_(std::move(definition)) {
  for (const auto& [name, values] : definition_.parameters) {
    const std::size_t axis = add_axis(name);
    for (const Setting& value : values) add_value(axis, value.text);
  }
  for (const Variant& base : definition_.bases) {
    for (const auto& [name, value] : base.values()) add_axis(name);
  }
  make_groups(make_seeds());
  count();
}

std::size_t SearchSpace::add_axis(const std::string& name) {
  const std::size_t axis = std::ranges::find(axes_, name, &Axis::name) - axes_.begin();
  if (axis == axes_.size()) {
    axes_.push_back({name});
    value_indices_.emplace_back();
  }
  return axis;
}

std::uint32_t SearchSpace::add_value(std::size_t axis, const std::optional<std::string>& value) {
  auto& values = axes_[axis].values;
  const auto [place, is_new] = value_indices_[axis].try_emplace(value, values.size());
  if (is_new) values.push_back(value);
  return place->second;
}

/// The partial points of the bases that the parameters allow.
std::vector<Point> SearchSpace::make_seeds() {
  std::vector<Point> seeds;
  for (std::size_t index = 0; index < definition_.bases.size(); ++index) {
    const Variant::Values& base = definition_.bases[index].values();
    Point seed(axes_.size(), unset);
    std::vector<bool> mask(axes_.size());
    bool is_allowed = true;
    for (std::size_t axis = 0; axis < axes_.size() && is_allowed; ++axis) {
      const auto found = base.find(axes_[axis].name);
      const auto value = found != base.end() ? std::optional(found->second) : std::nullopt;
      const bool is_parameter = axis < definition_.parameters.size();
      if (is_parameter && !value) continue;
      is_allowed = !is_parameter || value_indices_[axis].contains(value);
      if (is_allowed) seed[axis] = add_value(axis, value);
      mask[axis] = true;
    }
    if (!is_allowed || !bases_.try_emplace(seed, index).second) continue;
    base_masks_.insert(std::move(mask));
    seeds.push_back(std::move(seed));
  }
  return seeds;
}

void SearchSpace::make_groups(const std::vector<Point>& seeds) {
  const auto clauses = clauses_of(definition_.conditions, axes_);
  const auto labels = label_groups(axes_.size(), base_masks_, clauses);
  for (std::size_t label = 0; label <= axes_.size(); ++label) {
    std::vector<std::size_t> members;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      if (labels[axis] == label) members.push_back(axis);
    }
    if (label != 0 && members.empty()) continue;
    std::vector<Clause> own;
    for (const Clause& clause : clauses) {
      if (label_of(clause, labels) == label) own.push_back(clause);
    }
    groups_.emplace_back(axes_, std::move(members), std::move(own),
                         label == 0 ? seeds : std::vector<Point>(1, Point(axes_.size(), unset)));
    if (groups_.back().count() == 0) return;
  }
}

void SearchSpace::count() {
  if (groups_.back().count() == 0) size_ = 0;
  std::uint64_t product = 1;
  for (const AxisGroup& group : groups_) {
    if (!group.count() || __builtin_mul_overflow(product, *group.count(), &product)) return;
  }
  if (!definition_.constraint) size_ = product;
  if (size_ || product > max_listed) return;

  // One Variant serves for all combinations, since most of its values stay from one to the next.
  Point last = combination(0);
  Variant current = variant(last);
  for (std::uint32_t rank = 0; rank < product; ++rank) {
    Point point = combination(rank);
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      if (point[axis] == last[axis]) continue;
      const auto& value = axes_[axis].values[point[axis]];
      value ? current.set(axes_[axis].name, *value) : current = variant(point);
    }
    if (definition_.constraint(current)) kept_ranks_.push_back(rank);
    last = std::move(point);
  }
  size_ = kept_ranks_.size();
}

Point SearchSpace::combination(std::uint64_t rank) const {
  Point point(axes_.size());
  for (std::size_t index = groups_.size(); index-- != 0;) {
    const AxisGroup& group = groups_[index];
    group.put(rank % *group.count(), point);
    rank /= *group.count();
  }
  return point;
}

Point SearchSpace::at(std::uint64_t index) const {
  return combination(definition_.constraint ? kept_ranks_[index] : index);
}

std::vector<Point> SearchSpace::all() const {
  std::vector<Point> points;
  for (std::uint64_t index = 0; index < size_.value(); ++index) points.push_back(at(index));
  if (definition_.conditions.empty()) return points;
  std::ranges::sort(points, [this](const Point& a, const Point& b) {
    const bool same_base = bases_.size() == 1 || base_of(a) == base_of(b);
    return same_base ? a < b : base_of(a) < base_of(b);
  });
  return points;
}

std::optional<Point> SearchSpace::draw(Random& random) const {
  if (size_) return *size_ != 0 ? std::optional(at(random.below(*size_))) : std::nullopt;
  Point point(axes_.size());
  for (std::size_t steps = 2'000'000; steps != 0; steps -= std::min(steps, 1 + axes_.size() / 2)) {
    for (const AxisGroup& group : groups_) {
      if (!group.draw(random, point, steps)) return std::nullopt;
    }
    if (!definition_.constraint || definition_.constraint(variant(point))) return point;
  }
  return std::nullopt;
}

std::optional<Point> SearchSpace::first() const {
  if (size_) return *size_ != 0 ? std::optional(at(0)) : std::nullopt;
  if (Point earliest(axes_.size(), 0); contains(earliest)) return earliest;
  Random random(0);
  return draw(random);
}

bool SearchSpace::contains(const Point& point) const {
  return size_ != 0 && base_of(point) &&
         std::ranges::all_of(groups_, [&](const AxisGroup& g) { return g.satisfies(point); }) &&
         (!definition_.constraint || definition_.constraint(variant(point)));
}

Variant SearchSpace::variant(const Point& point) const {
  Variant variant;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (const auto& value = axes_[axis].values[point[axis]]) variant.set(axes_[axis].name, *value);
  }
  return variant;
}

std::optional<Point> SearchSpace::find(const Variant& variant) const {
  Point point;
  std::size_t matched = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const auto value = variant.values().find(axes_[axis].name);
    const bool has_value = value != variant.values().end();
    const auto index =
        value_indices_[axis].find(has_value ? std::optional(value->second) : std::nullopt);
    if (index == value_indices_[axis].end()) return std::nullopt;
    point.push_back(index->second);
    matched += has_value ? 1 : 0;
  }
  return matched == variant.values().size() && contains(point) ? std::optional(point)
                                                               : std::nullopt;
}

std::optional<std::size_t> SearchSpace::base_of(const Point& point) const {
  for (const auto& mask : base_masks_) {
    Point part = point;
    for (std::size_t axis = 0; axis < part.size(); ++axis)
      part[axis] = mask[axis] ? part[axis] : unset;
    if (const auto found = bases_.find(part); found != bases_.end()) return found->second;
  }
  return std::nullopt;
}

SpaceDefinition SearchSpace::narrowed_to(const Variant& values) const {
  SpaceDefinition part = definition_;
  for (const auto& wanted : values.values()) {
    const auto parameter = std::ranges::find(part.parameters, wanted.first, &Tunable::name);
    if (parameter != part.parameters.end()) {
      std::erase_if(parameter->values, [&](const Setting& s) { return s.text != wanted.second; });
    } else {
      const Variant one{{wanted.first, wanted.second}};
      std::erase_if(part.bases, [&](const Variant& base) { return !base.includes(one); });
    }
  }
  if (part.bases.empty()) part.conditions.clear();  // They may name parameters of the bases.
  return part;
}

}  // namespace ptxrt::detail

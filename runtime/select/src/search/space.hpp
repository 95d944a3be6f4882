// The valid variants of a family, which are never built all at once.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "search/axis_group.hpp"

namespace ptxrt::detail {

struct SpaceDefinition {
  /// Variants that exist already, such as a bundle's. A parameter filters those that have it, and
  /// extends the others.
  std::vector<Variant> bases{Variant()};

  std::vector<Tunable> parameters{};
  std::vector<Expression> conditions{};
  std::function<bool(const Variant&)> constraint{};
};

/// Immutable, so any thread may use it.
class SearchSpace {
 public:
  /// The most variants that are listed one by one.
  static constexpr std::size_t max_listed = 1'000'000;

  explicit SearchSpace(SpaceDefinition definition);
  SearchSpace(const SearchSpace&) = delete;
  SearchSpace(SearchSpace&&) = delete;
  SearchSpace& operator=(const SearchSpace&) = delete;
  SearchSpace& operator=(SearchSpace&&) = delete;
  ~SearchSpace() = default;

  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }

  /// The number of valid variants; nullopt if counting them would take too long.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }
  [[nodiscard]] bool has_at_most(std::uint64_t count) const { return size_ && *size_ <= count; }

  /// The variant with this index, which is below size().
  [[nodiscard]] Point at(std::uint64_t index) const;

  /// Every variant, with the last parameter varying fastest. The size must be known.
  [[nodiscard]] std::vector<Point> all() const;

  /// A random variant; nullopt if a long search finds none.
  [[nodiscard]] std::optional<Point> draw(Random& random) const;

  /// The variant with the earliest values, or in a space that is not counted, some fixed variant.
  [[nodiscard]] std::optional<Point> first() const;

  [[nodiscard]] bool contains(const Point& point) const;
  [[nodiscard]] Variant variant(const Point& point) const;

  /// The point of a variant, if the space has it.
  [[nodiscard]] std::optional<Point> find(const Variant& variant) const;

  /// The index in SpaceDefinition::bases of the variant that a point extends.
  [[nodiscard]] std::optional<std::size_t> base_of(const Point& point) const;

  /// The definition of the part of this space whose variants have all of `values`.
  [[nodiscard]] SpaceDefinition narrowed_to(const Variant& values) const;

 private:
  std::size_t add_axis(const std::string& name);
  std::uint32_t add_value(std::size_t axis, const std::optional<std::string>& value);
  [[nodiscard]] std::vector<Point> make_seeds();
  void make_groups(const std::vector<Point>& seeds);
  void count();
  [[nodiscard]] Point combination(std::uint64_t rank) const;

  SpaceDefinition definition_;
  std::vector<Axis> axes_;
  std::vector<std::map<std::optional<std::string>, std::uint32_t>> value_indices_;  ///< By axis.
  std::map<Point, std::size_t> bases_;      ///< By the partial point of each.
  std::set<std::vector<bool>> base_masks_;  ///< Each set of axes that some base sets.
  std::vector<AxisGroup> groups_;

  std::optional<std::uint64_t> size_;
  std::vector<std::uint32_t> kept_ranks_;  ///< The combinations that meet the constraint, if any.
};

}  // namespace ptxrt::detail

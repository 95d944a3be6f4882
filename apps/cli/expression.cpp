#include "expression.hpp"

#include <algorithm>
#include <array>

#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {

Dim3 evaluate_extent(const Expression& extent, const Variant& variant) {
  std::vector<std::int64_t> sides = extent.integers(variant);
  if (sides.empty() || sides.size() > 3) {
    throw Error(ErrorKind::usage, support::format("'{}' must be one, two or three sizes",
                                                  support::excerpt(extent.text(), 80)));
  }
  sides.resize(3, 1);
  return {sides[0], sides[1], sides[2]};
}

Dim3 parse_extent(std::string_view option, const std::string& text) {
  const auto parts = support::split(text, ',');
  std::array<std::int64_t, 3> extent{1, 1, 1};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto number = support::parse_number<std::int64_t>(parts[i]);
    if (!number || i == extent.size()) {
      throw Error(ErrorKind::usage,
                  support::format("{} is '{}', but must be X, X,Y or X,Y,Z", option, text));
    }
    extent.at(i) = *number;
  }
  return {extent[0], extent[1], extent[2]};
}

Tunable parse_parameter(std::string_view text) {
  std::string_view values = text;
  Tunable parameter{std::string(support::trim(support::take_until(values, '='))), {}};
  values = support::trim(values);
  if (values.starts_with('[') || values.starts_with("range(") || values.starts_with("list(")) {
    parameter.values = Expression(std::string(values), {"--param " + parameter.name}).values();
  } else {
    for (const auto value : support::split(values, ','))
      parameter.values.emplace_back(std::string(support::trim(value)));
  }
  if (values.empty() || std::ranges::count(parameter.values, "", &Setting::text) != 0) {
    throw Error(ErrorKind::usage,
                support::format("--param is '{}', but must be NAME=VALUE,VALUE...", text));
  }
  return parameter;
}

}  // namespace ptxrt::cli

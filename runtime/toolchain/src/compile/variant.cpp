#include "ptxrt/variant.hpp"

#include <algorithm>
#include <ostream>

#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {

using support::format;

Variant::Variant(std::initializer_list<std::pair<std::string, Setting>> values) {
  for (const auto& [name, value] : values) set(name, value);
}

Variant Variant::parse(std::string_view text) {
  Variant variant;
  const std::string spaced = support::replaced(std::string(text), ",", " ");
  for (auto assignment : support::split(spaced, ' ')) {
    if (assignment.empty()) continue;
    const bool has_value = support::contains(assignment, "=");
    const std::string name(support::take_until(assignment, '='));
    variant.set(name, has_value ? std::string(assignment) : "1");
  }
  return variant;
}

Variant& Variant::set(const std::string& name, Setting value) {
  values_[name] = std::move(value.text);
  return *this;
}

std::int64_t Variant::operator[](std::string_view name) const {
  if (const auto number = support::parse_number<std::int64_t>(text(name))) return *number;
  throw Error(ErrorKind::usage,
              format("the parameter {} is '{}', which is not a whole number", name, text(name)));
}

const std::string& Variant::text(std::string_view name) const {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  throw Error(ErrorKind::usage, format("there is no parameter {} in '{}'", name, to_string(*this)));
}

bool Variant::includes(const Variant& part) const {
  return std::ranges::includes(values_, part.values_);
}

std::string to_string(const Variant& variant) {
  return support::join(variant.values(), " ",
                       [](const auto& value) { return value.first + "=" + value.second; });
}

std::ostream& operator<<(std::ostream& out, const Variant& variant) {
  return out << to_string(variant);
}

}  // namespace ptxrt

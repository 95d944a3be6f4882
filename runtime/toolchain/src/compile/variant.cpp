#include "ptxrt/variant.hpp"

#include <algorithm>
#include <ostream>

#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {

using support::format;

namespace {

/// Whether `word` goes on with the C++ type that `value` begins: "int" after "unsigned".
bool continues_type(std::string_view value, std::string_view word) {
  const auto is_among = [](std::string_view words, std::string_view one) {
    return support::contains(words, format(" {} ", one));
  };
  const auto opened = [value](char open, char close) {
    return std::ranges::count(value, open) > std::ranges::count(value, close);
  };
  if (support::contains(word, "=")) return false;
  return opened('<', '>') || opened('(', ')') || !support::is_identifier(word) ||
         is_among(" char const double int long short signed unsigned volatile ", word) ||
         is_among(" const enum struct typename volatile ", value.substr(value.rfind(' ') + 1));
}

}  // namespace

Variant::Variant(std::initializer_list<std::pair<std::string, Setting>> values) {
  for (const auto& [name, value] : values) set(name, value);
}

Variant Variant::parse(std::string_view text) {
  Variant variant;
  std::string* value = nullptr;  // of the last assignment
  for (std::size_t end = 0; end < text.size();) {
    const std::size_t start = std::min(text.find_first_not_of(", ", end), text.size());
    const std::string_view separator = text.substr(end, start - end);
    end = std::min(text.find_first_of(", ", start), text.size());
    std::string_view word = text.substr(start, end - start);
    if (word.empty()) break;
    if (value != nullptr && continues_type(*value, word)) {
      value->append(separator).append(word);
      continue;
    }
    const bool has_value = support::contains(word, "=");
    std::string& stored = variant.values_[std::string(support::take_until(word, '='))];
    stored = has_value ? word : "1";
    value = has_value ? &stored : nullptr;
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

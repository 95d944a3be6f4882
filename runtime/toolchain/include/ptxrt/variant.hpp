#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrt {

/// A tunable parameter's value, as it is written in source code: 256, or "float".
struct Setting {
  Setting(std::integral auto number) : text(std::to_string(number)) {}
  Setting(const char* value) : text(value) {}
  Setting(std::string value) : text(std::move(value)) {}

  std::string text;
};

/// A tunable parameter of a kernel family, with the values that it may take.
struct Tunable {
  std::string name;
  std::vector<Setting> values;
};

/// One configuration of a kernel family: a map from parameter names to values.
class Variant {
 public:
  using Values = std::map<std::string, std::string, std::less<>>;

  Variant() = default;
  Variant(std::initializer_list<std::pair<std::string, Setting>> values);

  /// Parses "TILE=16 REAL=float", separated by spaces or commas. A bare name gets the value 1. A
  /// value may be a type of several words, as in "T=unsigned int" or "T=Pair<int, float>".
  static Variant parse(std::string_view text);

  Variant& set(const std::string& name, Setting value);

  /// A parameter's value, as an integer or as text. Both throw if the variant lacks the parameter,
  /// and operator[] also throws if the value is not an integer.
  std::int64_t operator[](std::string_view name) const;
  [[nodiscard]] const std::string& text(std::string_view name) const;

  [[nodiscard]] const Values& values() const { return values_; }

  /// Whether this variant has every parameter of `part`, with the same value.
  [[nodiscard]] bool includes(const Variant& part) const;

  bool operator==(const Variant&) const = default;

 private:
  Values values_;
};

/// The variant as text, sorted by name: "REAL=float TILE=16".
std::string to_string(const Variant& variant);
std::ostream& operator<<(std::ostream& out, const Variant& variant);

}  // namespace ptxrt

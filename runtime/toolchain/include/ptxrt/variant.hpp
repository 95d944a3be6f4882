#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrt {

/// A parameter's value as it would stand in source: 256, or "float".
struct Setting {
  Setting(std::integral auto number) : text(std::to_string(number)) {}
  Setting(const char* value) : text(value) {}
  Setting(std::string value) : text(std::move(value)) {}

  std::string text;
};

/// A parameter of a kernel family, with the values that it may take.
struct Tunable {
  std::string name;
  std::vector<Setting> values;
};

/// A value for each of some parameters.
class Variant {
 public:
  using Values = std::map<std::string, std::string, std::less<>>;

  Variant() = default;
  Variant(std::initializer_list<std::pair<std::string, Setting>> values);

  /// From "TILE=16 REAL=float", with spaces or commas between. A bare name is 1.
  static Variant parse(std::string_view text);

  Variant& set(const std::string& name, Setting value);

  /// Each throws if there is no such parameter; the first also if it is not a whole number.
  std::int64_t operator[](std::string_view name) const;
  [[nodiscard]] const std::string& text(std::string_view name) const;

  [[nodiscard]] const Values& values() const { return values_; }

  /// Whether it has every value that `part` has.
  [[nodiscard]] bool includes(const Variant& part) const;

  bool operator==(const Variant&) const = default;

 private:
  Values values_;
};

/// "REAL=float TILE=16", in the order of the names.
std::string to_string(const Variant& variant);
std::ostream& operator<<(std::ostream& out, const Variant& variant);

}  // namespace ptxrt

#pragma once

#include "base/casters.hpp"

namespace ptxrt::python {

/// Reads a call's `**options` into the fields of ptxrt's option structs. ptxrt/options.py has
/// their types and their documentation.
class Keywords {
 public:
  Keywords(const char* function, nb::dict given) : function_(function), given_(std::move(given)) {}

  /// The keyword's value; invalid if the keyword is absent or None.
  nb::handle find(const char* name);

  /// Sets `field` if the keyword is there. Throws a TypeError for a value of the wrong type.
  template <class T>
  Keywords& take(const char* name, T& field) {
    if (const nb::handle value = find(name); value && !assign(value, field)) refuse(name, value);
    return *this;
  }

  /// As take(), for an enumeration, whose values are strings in Python.
  template <class T>
  Keywords& choose(const char* name, T& field,
                   std::initializer_list<std::pair<const char*, std::type_identity_t<T>>> choices) {
    const nb::handle value = find(name);
    if (!value) return *this;
    std::vector<const char*> names;
    for (const auto& [text, choice] : choices) {
      names.push_back(text);
      if (!nb::str(text).equal(value)) continue;
      field = choice;
      return *this;
    }
    refuse(name, value, "one of " + support::join(names, ", "));
  }

  /// Throws a TypeError if a keyword was given that nothing has asked for.
  void finish() const;

  [[noreturn]] void refuse(const char* name, nb::handle value, std::string_view wanted = {}) const;

 private:
  template <class T>
  static bool assign(nb::handle value, T& field) {
    if constexpr (requires { python::convert(value, field); }) {
      return convert(value, field);
    } else {
      return nb::try_cast(value, field);
    }
  }

  template <class T>
    requires std::default_initializable<T>
  static bool assign(nb::handle value, std::optional<T>& field) {
    return assign(value, field.emplace());
  }

  const char* function_;
  nb::dict given_;
  std::vector<std::string_view> known_;
};

}  // namespace ptxrt::python

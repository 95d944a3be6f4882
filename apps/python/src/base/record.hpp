#pragma once

#include <sstream>

#include "base/casters.hpp"

namespace ptxrt::python {

/// A method that calls a function of ptxrt/_display.py with the object.
inline auto display(const char* function) {
  return [function](nb::handle self) { return nb::str(from_package("_display", function)(self)); };
}

/// Binds a struct as a read-only Python class. Its repr lists its fields.
template <class T>
class Record {
 public:
  Record(nb::module_& module, const char* name, const char* doc) : type_(module, name, doc) {
    type_.def("__repr__", display("fields_text"));
  }

  /// An enumerator becomes its name.
  template <class Field>
  Record& field(const char* name, Field T::*member, const char* doc = "") {
    if constexpr (std::is_enum_v<Field>) {
      type_.def_prop_ro(
          name, [member](const T& self) { return to_string(self.*member); }, doc);
    } else {
      type_.def_ro(name, member, doc);
    }
    return *this;
  }

  /// Gives str() the text that C++ prints.
  Record& printable() {
    type_.def("__str__", [](const T& self) -> std::string {
      if constexpr (requires { to_string(self); }) {
        return to_string(self);
      } else {
        return (std::ostringstream() << self).str();
      }
    });
    return *this;
  }

  /// Names the function of ptxrt/_display.py that shows the record in a notebook.
  Record& html(const char* function) {
    type_.def("_repr_html_", display(function));
    return *this;
  }

  nb::class_<T>& type() { return type_; }

 private:
  nb::class_<T> type_;
};

}  // namespace ptxrt::python

#include "base/keywords.hpp"

#include <algorithm>

#include "support/strings.hpp"

namespace ptxrt::python {

nb::handle Keywords::find(const char* name) {
  if (std::ranges::count(known_, name) == 0) known_.emplace_back(name);
  const nb::handle value = PyDict_GetItemString(given_.ptr(), name);
  return value && !value.is_none() ? value : nb::handle();
}

void Keywords::finish() const {
  for (const auto [key, value] : given_) {
    const std::string name = nb::str(key).c_str();
    if (std::ranges::count(known_, name) != 0) continue;
    throw nb::type_error(format("{} has no option '{}'; its options are {}", function_, name,
                                support::join(known_, ", "))
                             .c_str());
  }
}

void Keywords::refuse(const char* name, nb::handle value, std::string_view wanted) const {
  const std::string given = support::excerpt(nb::repr(value).c_str());
  if (!wanted.empty()) {
    throw Error(ErrorKind::usage,
                format("{}: {} is {}, but must be {}", function_, name, given, wanted));
  }
  throw nb::type_error(format("{}: {} cannot be the {} {}; ptxrt.options has each option's type",
                              function_, name, type_text(value), given)
                           .c_str());
}

}  // namespace ptxrt::python

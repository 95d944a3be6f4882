#include "base/casters.hpp"

#include "support/strings.hpp"

namespace ptxrt::python {

std::string type_text(nb::handle value) {
  return support::replaced(nb::inst_name(value).c_str(), "ptxrt._core.", "ptxrt.");
}

nb::object from_package(const char* module, const char* name) {
  return nb::module_::import_(format("ptxrt.{}", module).c_str()).attr(name);
}

bool convert(nb::handle value, Dim3& extent) {
  extent = {};
  if (!PyTuple_Check(value.ptr()) && !PyList_Check(value.ptr()))
    return !PyFloat_Check(value.ptr()) && nb::try_cast(value, extent.x);
  const std::array axes{&extent.x, &extent.y, &extent.z};
  std::size_t count = 0;
  for (const nb::handle size : value) {
    if (count == axes.size() || PyFloat_Check(size.ptr()) || !nb::try_cast(size, *axes[count++]))
      return false;
  }
  return count != 0;
}

bool convert(nb::handle value, Arch& arch) {
  if (!PyUnicode_Check(value.ptr()) && !PyLong_Check(value.ptr())) return false;
  arch = Arch(nb::str(value).c_str());
  return true;
}

bool convert(nb::handle value, Version& version) {
  if (std::pair<int, int> parts; !PyUnicode_Check(value.ptr())) {
    if (!nb::try_cast(value, parts)) return false;
    version = {parts.first, parts.second};
    return true;
  }
  const auto text = nb::cast<std::string>(value);
  const auto parsed = Version::parse(text);
  if (!parsed) throw Error(ErrorKind::usage, format("'{}' is not a version such as 12.4", text));
  version = *parsed;
  return true;
}

std::optional<std::string> setting_text(nb::handle value) {
  if (PyBool_Check(value.ptr())) return value.is(Py_True) ? "1" : "0";
  if (!PyUnicode_Check(value.ptr()) && PyNumber_Check(value.ptr()) == 0) return std::nullopt;
  return nb::str(value).c_str();
}

bool convert(nb::handle value, Variant& variant) {
  std::map<std::string, nb::object> values;
  if (!nb::try_cast(value, values)) return false;
  variant = {};
  for (const auto& [name, setting] : values) {
    const auto text = setting_text(setting);
    if (!text) return false;
    variant.set(name, *text);
  }
  return true;
}

nb::object to_python(const Dim3& extent) { return nb::make_tuple(extent.x, extent.y, extent.z); }
nb::object to_python(Arch arch) { return nb::cast(to_string(arch)); }
nb::object to_python(Version version) { return nb::make_tuple(version.major, version.minor); }

nb::object to_python(const Variant& variant) {
  nb::dict values;
  for (const auto& [name, text] : variant.values()) {
    const auto number = support::parse_number<std::int64_t>(text);
    values[name.c_str()] = number ? nb::cast(*number) : nb::cast(text);
  }
  return values;
}

}  // namespace ptxrt::python

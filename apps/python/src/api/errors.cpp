// Turns ptxrt's exceptions into the classes of ptxrt/errors.py.
#include "api/bindings.hpp"
#include "arrays/array.hpp"
#include "base/callback.hpp"

namespace ptxrt::python {
namespace {

/// A compiler's message may quote a source that is not UTF-8.
nb::object decoded(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

/// Fills in the fields of the error's own class, and returns that class's name.
const char* describe_error(const Error& error, const nb::dict& fields) {
  if (const auto* input = dynamic_cast<const InputError*>(&error)) {
    fields["file"] = decoded(input->file());
    fields["line"] = input->line();
    fields["column"] = input->column();
    return "InputError";
  }
  if (const auto* name = dynamic_cast<const NameError*>(&error)) {
    fields["candidates"] = name->candidates();
    return "NotFoundError";
  }
  if (const auto* launch = dynamic_cast<const LaunchError*>(&error)) {
    fields["kernel"] = launch->kernel();
    fields["argument"] = launch->argument();
    return dynamic_cast<const ArgumentError*>(launch) != nullptr ? "ArgumentError" : "LaunchError";
  }
  if (const auto* compile = dynamic_cast<const CompileError*>(&error)) {
    fields["report"] = CompileReport(compile->report());
    return "CompileError";
  }
  if (const auto* driver = dynamic_cast<const DriverError*>(&error)) {
    fields["code"] = driver->code();
    const auto* load = dynamic_cast<const LoadError*>(driver);
    if (load != nullptr) fields["report"] = LoadReport(load->report());
    return load != nullptr ? "LoadError" : "DriverError";
  }
  return error.kind() == ErrorKind::usage ? "UsageError" : "Error";
}

void set_error(const char* class_name, const char* message, const nb::dict& fields = {}) {
  const nb::object type = from_package("errors", class_name);
  PyErr_SetObject(type.ptr(), type(decoded(message), **fields).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const BadStrides& error) {
    set_error("StrideError", error.what());
  } catch (const BadArgument& error) {
    set_error("UsageError", error.what());
  } catch (const Error& error) {
    const nb::dict fields;
    fields["kind"] = to_string(error.kind());
    fields["summary"] = decoded(error.summary());
    fields["diagnostics"] = std::vector(error.diagnostics());
    fields[native_error_attribute] =
        nb::capsule(new std::exception_ptr(thrown),
                    [](void* native) noexcept { delete static_cast<std::exception_ptr*>(native); });
    set_error(describe_error(error, fields), error.what(), fields);
  }
}

}  // namespace

void bind_errors() { nb::register_exception_translator(translate); }

}  // namespace ptxrt::python

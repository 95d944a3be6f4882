#include "base/callback.hpp"

namespace ptxrt::python {
namespace {

void release_callable(nb::handle* callable) {
  const std::unique_ptr<nb::handle> owned(callable);
  if (!nb::is_alive()) return;
  if (const nb::gil_scoped_acquire locked; locked) owned->dec_ref();
}

}  // namespace

Callback::Callback(const char* name, nb::handle callable)
    : name_(name), callable_(new nb::handle(callable.inc_ref()), release_callable) {
  if (PyCallable_Check(callable.ptr()) == 0)
    throw nb::type_error(format("{} is a {}, not a function", name, type_text(callable)).c_str());
}

void Callback::rethrow_if_native(const nb::python_error& error) {
  if (!error.matches(from_package("errors", "Error"))) return;
  const nb::object native = nb::getattr(error.value(), native_error_attribute, nb::none());
  if (!native.is_none())
    std::rethrow_exception(*static_cast<std::exception_ptr*>(nb::cast<nb::capsule>(native).data()));
}

}  // namespace ptxrt::python

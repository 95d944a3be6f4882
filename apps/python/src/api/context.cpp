// The context itself. The files of what it makes add the methods that make those.
#include "api/bindings.hpp"
#include "arrays/call.hpp"
#include "arrays/streams.hpp"
#include "base/record.hpp"

namespace ptxrt::python {
namespace {

using DeviceChoice = std::optional<std::variant<int, std::string, Device>>;

Device chosen_device(const DeviceChoice& choice) {
  if (!choice) return Device::preferred();
  if (const auto* ordinal = std::get_if<int>(&*choice)) return Device(*ordinal);
  if (const auto* name = std::get_if<std::string>(&*choice)) return Device::named(*name);
  return std::get<Device>(*choice);
}

}  // namespace

nb::class_<Context> bind_context(nb::module_& module) {
  Record<MemoryInfo>(module, "MemoryInfo", "A device's free and total memory.")
      .field("free_bytes", &MemoryInfo::free_bytes)
      .field("total_bytes", &MemoryInfo::total_bytes);

  return nb::class_<Context>(module, "Context",
                             "A device's primary context, which PyTorch, CuPy and JAX use too.")
      .def(
          "__init__",
          [](Context* self, const DeviceChoice& device, std::optional<Cache> cache) {
            const nb::gil_scoped_release unlocked;
            new (self) Context(chosen_device(device), {std::move(cache)});
          },
          "device"_a = nb::none(), nb::kw_only(), "cache"_a = nb::none(),
          "`device` is an ordinal, a name such as 'emulator', or a Device. By default it is the "
          "one that PTXRT_DEVICE names, or else GPU 0.")
      .def_prop_ro("device", &Context::device)
      .def_prop_ro("memory", &Context::memory)
      .def_prop_ro("fault", &Context::fault, "The message of the first kernel fault, if any.")
      .def(
          "synchronize", [](const Context& self) { wait_for(self); },
          "Waits for the work on all streams, and raises if a kernel faulted.")
      .def("__eq__",
           [](const Context& self, nb::handle other) {
             return nb::isinstance<Context>(other) &&
                    self.native() == nb::cast<const Context&>(other).native();
           })
      .def("__hash__", [](const Context& self) { return std::hash<void*>()(self.native()); })
      .def("__repr__", [](const Context& self) {
        return format("<ptxrt.Context on {}>", to_string(self.device()));
      });
}

}  // namespace ptxrt::python

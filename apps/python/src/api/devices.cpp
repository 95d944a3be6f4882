// GPUs and the emulator.
#include "api/bindings.hpp"
#include "base/keywords.hpp"
#include "base/record.hpp"

namespace ptxrt::python {
namespace {

Device emulator_with(const nb::kwargs& given) {
  EmulatorOptions options;
  Keywords("Device.emulator()", given)
      .take("arch", options.arch)
      .take("driver", options.driver)
      .take("sanitize", options.sanitize)
      .take("keep_going", options.keep_going)
      .take("instruction_budget", options.instruction_budget)
      .take("threads", options.threads)
      .take("sm_count", options.sm_count)
      .take("instance", options.instance)
      .finish();
  return Device::emulator(options);
}

bool has_feature(const Device& device, std::string_view name) {
  std::vector<std::string_view> names;
  for (int number = 0; number <= static_cast<int>(Feature::managed_memory); ++number) {
    const auto feature = static_cast<Feature>(number);
    if (names.emplace_back(to_string(feature)) == name) return device.has(feature);
  }
  throw Error(ErrorKind::usage, format("'{}' is not a feature; the features are {}", name,
                                       support::join(names, ", ")));
}

template <auto Member>
auto device_property(const Device& device) {
  return device.properties().*Member;
}

}  // namespace

void bind_devices(nb::module_& module) {
  Record<DeviceLimits>(module, "DeviceLimits", "A device's limits on a launch and on an SM.")
      .field("threads_per_block", &DeviceLimits::threads_per_block)
      .field("block", &DeviceLimits::block)
      .field("grid", &DeviceLimits::grid)
      .field("registers_per_block", &DeviceLimits::registers_per_block)
      .field("shared_bytes_per_block", &DeviceLimits::shared_bytes_per_block)
      .field("shared_bytes_opt_in", &DeviceLimits::shared_bytes_opt_in)
      .field("threads_per_sm", &DeviceLimits::threads_per_sm)
      .field("blocks_per_sm", &DeviceLimits::blocks_per_sm)
      .field("registers_per_sm", &DeviceLimits::registers_per_sm)
      .field("shared_bytes_per_sm", &DeviceLimits::shared_bytes_per_sm);

  nb::class_<Device>(module, "Device", "A GPU or the emulator.")
      .def(nb::init<int>(), "ordinal"_a, "The GPU with this CUDA device ordinal.")
      .def_static("named", &Device::named, "name"_a, "'0', 'emulator' or 'emulator:sm_90'.")
      .def_static("preferred", &Device::preferred, "The device in PTXRT_DEVICE, else GPU 0.")
      .def_static("all", &Device::all, "Every GPU; empty if there is no usable driver.")
      .def_static("emulator", &emulator_with,
                  nb::sig("def emulator("
                          "**options: typing.Unpack[ptxrt.options.EmulatorOptions]) -> Device"),
                  "The CPU emulator. Equal options give the same device.")
      .def_prop_ro("name", &Device::name)
      .def_prop_ro("arch", &Device::arch, "Such as 'sm_90'.")
      .def_prop_ro("ordinal", &Device::ordinal, "-1 for the emulator.")
      .def_prop_ro("is_emulated", &Device::is_emulated)
      .def_prop_ro("limits", &Device::limits)
      .def_prop_ro("driver", &device_property<&DeviceProperties::driver>, "Its CUDA version.")
      .def_prop_ro("memory_bytes", &device_property<&DeviceProperties::memory_bytes>)
      .def_prop_ro("l2_bytes", &device_property<&DeviceProperties::l2_bytes>)
      .def_prop_ro("sm_count", &device_property<&DeviceProperties::sm_count>)
      .def("has", &has_feature, "feature"_a, "Whether it has a feature, such as 'clusters'.")
      .def("__eq__",
           [](const Device& self, nb::handle other) {
             return nb::isinstance<Device>(other) && self == nb::cast<Device>(other);
           })
      .def("__hash__", &Device::ordinal)
      .def("__repr__",
           [](const Device& self) { return format("<ptxrt.Device {}>", to_string(self)); });

  module.def("sanitizer_findings", &sanitizer_findings,
             "What the sanitizer has found in this process on devices with keep_going.");
}

}  // namespace ptxrt::python

#include <map>

#include "core/device_state.hpp"
#include "core/installed_driver.hpp"
#include "driver/limits.hpp"
#include "driver/result.hpp"
#include "emulator/emulator.hpp"
#include "support/access.hpp"
#include "support/files.hpp"
#include "support/logging.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::format;

int attribute_of(const driver::Table& table, CUdevice handle, CUdevice_attribute which) {
  int value = 0;
  driver::call(table, table.device_attribute, &value, which, handle);
  return value;
}

DeviceProperties query(const driver::Table& table, CUdevice handle) {
  const auto attribute = [&](CUdevice_attribute which) {
    return attribute_of(table, handle, which);
  };
  std::array<char, 256> name{};
  driver::call(table, table.device_name, name.data(), static_cast<int>(name.size()) - 1, handle);

  DeviceProperties properties{
      .name = name.data(),
      .arch = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .driver = detail::driver_version(table),
      .l2_bytes = static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
      .sm_count = static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))};
  driver::call(table, table.device_memory, &properties.memory_bytes, handle);
  driver::for_each_limit(properties.limits, [&](CUdevice_attribute which, std::size_t& limit) {
    limit = static_cast<std::size_t>(attribute(which));
  });
  return properties;
}

int gpu_count() {
  const driver::Table& table = detail::installed_driver();
  int count = 0;
  driver::call(table, table.device_count, &count);
  return count;
}

/// Throws for an ordinal that is out of range: an Error of kind no_device for 0, which means that
/// there is no GPU, and of kind usage for any other.
Device open_gpu(int ordinal) {
  const int count = ordinal == 0 ? gpu_count() : static_cast<int>(Device::all().size());
  if (ordinal < 0 || ordinal >= count) {
    throw Error(ordinal == 0 ? ErrorKind::no_device : ErrorKind::usage,
                format("device {} is out of range: this machine has {}", ordinal,
                       count == 0 ? "no usable GPU"
                                  : support::count_of(count, "GPU") + ", numbered from 0"));
  }
  return detail::open_device(detail::installed_driver(), ordinal);
}

}  // namespace

Device detail::open_device(const driver::Table& table, CUdevice handle,
                           std::optional<Version> emulated_driver) {
  struct Registry {
    support::Mutex mutex;
    std::map<std::pair<const driver::Table*, CUdevice>, DeviceState> devices;
  };
  Registry& registry = support::singleton([] { return Registry{}; });

  const std::lock_guard lock(registry.mutex);
  DeviceState& state = registry.devices[{&table, handle}];
  if (state.driver == nullptr) {
    state.properties = query(table, handle);
    state.properties.emulated = !table.capabilities.runs_machine_code;
    state.properties.driver = emulated_driver.value_or(state.properties.driver);
    state.launches_cooperatively =
        attribute_of(table, handle, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) != 0;
    state.has_memory_pools =
        attribute_of(table, handle, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
    state.has_managed_memory = attribute_of(table, handle, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY) != 0;
    state.pages_on_demand =
        attribute_of(table, handle, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
    state.texture_alignment =
        std::max(1, attribute_of(table, handle, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT));
    state.handle = handle;
    if (!emulated_driver) state.ordinal = handle;
    state.driver = &table;
  }
  return Access::make<Device>(&state);
}

Device::Device(int ordinal) : Device(open_gpu(ordinal)) {}

Device Device::emulator(const EmulatorOptions& options) {
  const emulator::DeviceConfig config = emulator::configure(options);
  return detail::open_device(emulator::table(), emulator::device_for(config), config.driver);
}

Device Device::named(std::string_view name) {
  std::string_view rest = name;
  if (name == "emulator") return emulator();
  if (support::consume(rest, "emulator:")) return emulator({.arch = rest});
  if (const auto ordinal = support::parse_number<int>(name)) return Device(*ordinal);
  throw Error(ErrorKind::usage,
              format("'{}' is not a device: give a GPU's number, emulator or emulator:sm_90",
                     support::excerpt(name)));
}

Device Device::preferred() {
  const auto name = support::environment("PTXRT_DEVICE");
  if (!name) return Device(0);
  try {
    return named(*name);
  } catch (const Error& error) {
    throw Error(error.kind(), format("PTXRT_DEVICE: {}", error.summary()));
  }
}

std::vector<Device> Device::all() {
  int count = 0;
  try {
    count = gpu_count();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::no_device) throw;
    support::log(LogLevel::debug, "{}", error.summary());
  }
  std::vector<Device> devices;
  devices.reserve(count);
  for (int i = 0; i < count; ++i)
    devices.push_back(detail::open_device(detail::installed_driver(), i));
  return devices;
}

const DeviceProperties& Device::properties() const { return state_->properties; }

int Device::ordinal() const { return state_->ordinal; }

bool Device::has(Feature feature) const {
  const driver::Table& table = *state_->driver;
  const int gpu = arch().number;
  switch (feature) {
    case Feature::tensor_cores:
      return gpu >= 80;
    case Feature::wgmma:
      return gpu == 90;
    case Feature::clusters:
    case Feature::programmatic_launch:
      return gpu >= 90 && table.launch_with;
    case Feature::tensor_maps:
      return gpu >= 90 && table.encode_tensor_map;
    case Feature::cooperative_launch:
      return state_->launches_cooperatively && table.launch_with;
    case Feature::graphs:
      return table.begin_capture && table.capture_info && table.graph_instantiate;
    case Feature::stream_ordered_allocation:
      return state_->has_memory_pools && table.allocate_async;
    case Feature::managed_memory:
      return state_->has_managed_memory && table.allocate_managed;
  }
  return false;
}

void Device::require(Feature feature) const {
  if (has(feature)) return;
  throw Error(
      ErrorKind::unsupported,
      format("{} lacks the feature {}{}", to_string(*this), to_string(feature),
             is_emulated() ? "" : " under its driver for CUDA " + to_string(properties().driver)));
}

std::string_view to_string(Feature feature) {
  constexpr auto names = std::to_array<std::string_view>(
      {"tensor_cores", "wgmma", "clusters", "tensor_maps", "programmatic_launch",
       "cooperative_launch", "graphs", "stream_ordered_allocation", "managed_memory"});
  return names.at(static_cast<std::size_t>(feature));
}

std::string to_string(const Device& device) {
  return format("{} ({})", device.name(), to_string(device.arch()));
}

}  // namespace ptxrt

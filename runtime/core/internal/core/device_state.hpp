#pragma once

#include <map>
#include <memory>

#include "driver/table.hpp"
#include "ptxrt/device.hpp"
#include "support/access.hpp"
#include "support/fork.hpp"

namespace ptxrt::detail {

/// A device's driver, properties and contexts. It lasts as long as the process.
struct DeviceState {
  const driver::Table* driver = nullptr;
  CUdevice handle = 0;
  int ordinal = -1;  ///< As in Device::ordinal().
  DeviceProperties properties;

  bool launches_cooperatively = false;
  bool has_memory_pools = false;
  bool has_managed_memory = false;
  bool pages_on_demand = false;  ///< Whether managed memory takes prefetches and advice.
  std::size_t texture_alignment = 1;

  support::Mutex mutex;
  std::weak_ptr<ContextState> primary;
  std::map<CUcontext, std::weak_ptr<ContextState>> borrowed;
};

inline const driver::Capabilities& capabilities_of(const Device& device) {
  return Access::state(device)->driver->capabilities;
}

/// The device `handle` of `table`, which must outlive every use. `emulated_driver` marks it as the
/// emulator, and is the version that it stands for.
Device open_device(const driver::Table& table, CUdevice handle,
                   std::optional<Version> emulated_driver = std::nullopt);

}  // namespace ptxrt::detail

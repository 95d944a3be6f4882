#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/arch.hpp"
#include "ptxrt/device_limits.hpp"
#include "ptxrt/emulator_options.hpp"
#include "ptxrt/native.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt {

namespace detail {
struct DeviceState;
}

struct DeviceProperties {
  std::string name{};
  Arch arch{};
  Version driver{};  ///< The CUDA version of the device's driver.
  bool emulated = false;
  std::size_t memory_bytes = 0;
  std::size_t l2_bytes = 0;
  std::size_t sm_count = 0;
  DeviceLimits limits{};
};

/// An optional capability of a device and its driver. Whatever its architecture, the emulator has
/// only `graphs` and `stream_ordered_allocation`.
enum class Feature {
  tensor_cores,               ///< mma.sync on FP16, from sm_80.
  wgmma,                      ///< Warpgroup matrix multiply (wgmma), on sm_90 only.
  clusters,                   ///< Thread block clusters, from sm_90.
  tensor_maps,                ///< Tensor maps for TMA, from sm_90.
  programmatic_launch,        ///< Programmatic dependent launch, from sm_90.
  cooperative_launch,         ///< Grid-wide synchronisation.
  graphs,                     ///< CUDA graphs, by stream capture.
  stream_ordered_allocation,  ///< Memory pools, as for cudaMallocAsync.
  managed_memory,             ///< As for cudaMallocManaged.
};

/// The enumerator's name.
std::string_view to_string(Feature feature);

/// A GPU or the emulator. Cheap to copy; it creates no context and allocates no device memory.
class Device {
 public:
  /// The GPU with this CUDA device ordinal. Throws an Error with the reason if there is no such
  /// GPU.
  explicit Device(int ordinal);

  /// The CPU emulator. Equal options give the same device.
  static Device emulator(const EmulatorOptions& options = {});

  /// The device that `name` gives: a GPU's ordinal such as "0", "emulator" or "emulator:sm_90".
  static Device named(std::string_view name);

  /// The device that PTXRT_DEVICE names, else GPU 0. Never the emulator unless it is named.
  static Device preferred();

  /// Every GPU; empty if there is no usable driver.
  static std::vector<Device> all();

  [[nodiscard]] const DeviceProperties& properties() const;
  [[nodiscard]] const std::string& name() const { return properties().name; }
  [[nodiscard]] Arch arch() const { return properties().arch; }
  [[nodiscard]] const DeviceLimits& limits() const { return properties().limits; }
  [[nodiscard]] bool is_emulated() const { return properties().emulated; }
  [[nodiscard]] bool has(Feature feature) const;

  /// Throws an Error of kind unsupported that names the feature, unless the device has it.
  void require(Feature feature) const;

  /// Whether this device's kernels can reach the memory of `peer`; see Context::map_peer().
  [[nodiscard]] bool can_access(const Device& peer) const;

  /// The GPU's CUDA device ordinal, which is also its CUdevice; -1 for the emulator.
  [[nodiscard]] int ordinal() const;

  bool operator==(const Device&) const = default;

 private:
  friend detail::Access;
  explicit Device(detail::DeviceState* state) : state_(state) {}

  detail::DeviceState* state_;
};

/// The device's name and architecture, such as "NVIDIA H100 80GB HBM3 (sm_90)".
std::string to_string(const Device& device);

}  // namespace ptxrt

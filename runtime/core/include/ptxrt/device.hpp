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
  Version driver{};  ///< The CUDA version of its driver.
  bool emulated = false;
  std::size_t memory_bytes = 0;
  std::size_t l2_bytes = 0;
  std::size_t sm_count = 0;
  DeviceLimits limits{};
};

/// Something beyond portable PTX and plain launches. The emulator has only the last two, whatever
/// its architecture.
enum class Feature {
  tensor_cores,  ///< mma.sync on FP16, from sm_80.
  wgmma,         ///< Warpgroup products, on sm_90 alone.
  clusters,      ///< From sm_90, as are the next two.
  tensor_maps,
  programmatic_launch,
  cooperative_launch,
  graphs,
  stream_ordered_allocation,
};

/// The enumerator's name.
std::string_view to_string(Feature feature);

/// A GPU or the emulator. Cheap to copy, and holds nothing on the device.
class Device {
 public:
  /// The GPU with this number. Throws, with the reason, if there is none.
  explicit Device(int ordinal);

  /// The CPU emulator. Equal options give the same device.
  static Device emulator(const EmulatorOptions& options = {});

  /// A GPU's number, "emulator" or "emulator:sm_90".
  static Device named(std::string_view name);

  /// The device that PTXRT_DEVICE names, else GPU 0. Never the emulator unless it is named.
  static Device preferred();

  /// Every GPU; none if there is no usable driver.
  static std::vector<Device> all();

  [[nodiscard]] const DeviceProperties& properties() const;
  [[nodiscard]] const std::string& name() const { return properties().name; }
  [[nodiscard]] Arch arch() const { return properties().arch; }
  [[nodiscard]] const DeviceLimits& limits() const { return properties().limits; }
  [[nodiscard]] bool is_emulated() const { return properties().emulated; }
  [[nodiscard]] bool has(Feature feature) const;

  /// Throws an Error of kind unsupported that names the feature, unless the device has it.
  void require(Feature feature) const;

  /// A GPU's number, which is also its CUdevice; -1 for the emulator.
  [[nodiscard]] int ordinal() const;

  bool operator==(const Device&) const = default;

 private:
  friend detail::Access;
  explicit Device(detail::DeviceState* state) : state_(state) {}

  detail::DeviceState* state_;
};

/// "NVIDIA H100 80GB HBM3 (sm_90)".
std::string to_string(const Device& device);

}  // namespace ptxrt

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/arch.hpp"
#include "ptxrt/native.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt {

namespace detail {
struct DeviceState;
}

/// What bounds a launch, and how many blocks fit on a multiprocessor (SM).
struct DeviceLimits {
  std::size_t threads_per_block = 1024;
  std::array<std::size_t, 3> block{1024, 1024, 64};
  std::array<std::size_t, 3> grid{2147483647, 65535, 65535};
  std::size_t registers_per_block = 65536;
  std::size_t shared_bytes_per_block = 49152;  ///< Without opting in.
  std::size_t shared_bytes_opt_in = 49152;     ///< The most that a block can have.
  std::size_t shared_bytes_reserved = 0;       ///< Kept by the system for each block.
  std::size_t threads_per_sm = 0;
  std::size_t blocks_per_sm = 0;
  std::size_t registers_per_sm = 65536;
  std::size_t shared_bytes_per_sm = 0;

  /// The published limits of an architecture from sm_50 on; nothing for one that is not known.
  static std::optional<DeviceLimits> of(Arch arch);

  bool operator==(const DeviceLimits&) const = default;
};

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

struct EmulatorOptions {
  Arch arch = 80;
  std::optional<Version> driver{};  ///< The driver whose rules it applies; by default the newest.

  /// Also stop at reads of uninitialised memory and at races in shared memory. By default as
  /// PTXRT_EMULATOR_SANITIZE says, else off.
  std::optional<bool> sanitize{};

  /// How many instructions the warps of one block may run in all; 0 for any number. By default
  /// PTXRT_EMULATOR_BUDGET, else 10^9.
  std::optional<std::uint64_t> instruction_budget{};

  /// Host threads that run blocks. By default PTXRT_EMULATOR_THREADS, else one for each core.
  std::optional<std::size_t> threads{};

  bool operator==(const EmulatorOptions&) const = default;
};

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

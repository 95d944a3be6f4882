#pragma once

#include <array>
#include <span>

#include "emulator/emulator.hpp"
#include "global_memory.hpp"
#include "module.hpp"

namespace ptxrt::emulator {

using Index3 = std::array<unsigned, 3>;

struct Launch {
  const DeviceConfig& device;
  const Kernel& kernel;
  GlobalMemory& memory;
  Index3 grid;
  Index3 block;
  std::size_t dynamic_shared_bytes;
  std::span<std::byte> parameters;

  [[nodiscard]] const Program& program() const { return kernel.module->program(); }
  [[nodiscard]] unsigned threads() const { return block[0] * block[1] * block[2]; }
};

/// The threadIdx or blockIdx for a linear index within `extent`.
inline Index3 index_in(const Index3& extent, std::uint64_t number) {
  return {static_cast<unsigned>(number % extent[0]),
          static_cast<unsigned>(number / extent[0] % extent[1]),
          static_cast<unsigned>(number / extent[0] / extent[1])};
}

/// "(1, 0, 0)".
std::string to_string(const Index3& index);

/// Runs every block to its end. A Failure names the kernel, block, thread and line.
void run_grid(const Launch& launch);

}  // namespace ptxrt::emulator

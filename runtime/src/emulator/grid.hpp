#pragma once

#include <array>
#include <span>
#include <string_view>

#include "emulator/program.hpp"

namespace ptxrt::emulator {

using Index3 = std::array<unsigned, 3>;

struct Launch {
  const Program& program;
  std::string_view kernel;  ///< The symbol.
  const GlobalMemory& memory;
  Index3 grid;
  Index3 block;
  std::size_t dynamic_shared_bytes;
  std::span<std::byte> parameters;
};

/// Runs every block to its end, in order. A Failure names the kernel, block, thread and line.
void run_grid(const Launch& launch);

}  // namespace ptxrt::emulator

#include "emulator/grid.hpp"

#include <algorithm>

#include "emulator/failure.hpp"
#include "emulator/warp.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

/// Shared memory starts as this, so that a kernel which reads it too early gets NaN, not zero.
constexpr std::byte unwritten{0xFF};

/// The warps and the shared memory of one block, used again for each block of the grid.
class Block {
 public:
  explicit Block(const Launch& launch)
      : launch_(launch), shared_(launch.program.static_shared_bytes + launch.dynamic_shared_bytes) {
    const unsigned threads = launch.block[0] * launch.block[1] * launch.block[2];
    warps_.reserve((threads + warp_size - 1) / warp_size);
    for (unsigned first = 0; first < threads; first += warp_size) {
      warps_.emplace_back(launch, shared_, first, std::min(warp_size, threads - first));
    }
  }

  void run(const Index3& index) {
    std::ranges::fill(shared_, unwritten);
    for (Warp& warp : warps_) warp.start(index);
    try {
      do {
        for (Warp& warp : warps_) warp.run();
      } while (open_barrier());
    } catch (const Failure& failure) {
      throw Failure(failure.code(), format("{}, block ({}, {}, {}), {}",
                                           qualified_name(demangle(std::string(launch_.kernel))),
                                           index[0], index[1], index[2], failure.what()));
    }
  }

 private:
  /// Called when no thread can go on. Returns false if that is because all have finished.
  bool open_barrier() {
    const auto waiting = std::ranges::find_if_not(warps_, &Warp::finished);
    if (waiting == warps_.end()) return false;
    const unsigned barrier = waiting->barrier();
    for (const Warp& warp : warps_) warp.require_all_at(barrier);
    for (Warp& warp : warps_) warp.pass_barrier();
    return true;
  }

  const Launch& launch_;
  std::vector<std::byte> shared_;
  std::vector<Warp> warps_;
};

}  // namespace

void run_grid(const Launch& launch) {
  Block block(launch);
  for (unsigned z = 0; z < launch.grid[2]; ++z) {
    for (unsigned y = 0; y < launch.grid[1]; ++y) {
      for (unsigned x = 0; x < launch.grid[0]; ++x) block.run({x, y, z});
    }
  }
}

}  // namespace ptxrt::emulator

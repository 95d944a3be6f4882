#pragma once

#include "differential/instructions/probe.hpp"

namespace ptxrt::test {

/// Registers that hold a matrix.
struct Fragment {
  std::string type{};
  std::size_t registers = 0;
};

/// Code for a warp or a warpgroup. In it, $a, $b, $c and $d stand for the fragments' registers, e0
/// has sparse metadata, `t` is the thread and `s` the address of shared memory. d starts as c.
struct WarpProbe {
  /// If the probe has shared memory, its first half holds elements of A's type, and its second of
  /// B's.
  static constexpr std::size_t shared_bytes = 16384;

  std::string label;
  std::string code;
  Fragment a{"f16"};
  Fragment b{"f16"};
  Fragment c{"f32"};
  Fragment d{"f32"};  ///< Without registers, the result is the start of shared memory.
  bool has_shared = false;
  unsigned threads = 32;
  bool only_moves = false;  ///< One trial is enough.
};

Probe to_probe(const WarpProbe& probe);

}  // namespace ptxrt::test

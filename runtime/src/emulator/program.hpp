// A kernel, decoded: what is left of PTX once names, types and modifiers have been resolved.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "emulator/memory.hpp"

namespace ptxrt::emulator {

constexpr unsigned warp_size = 32;

/// A bit for each lane of a warp.
using LaneMask = std::uint32_t;
constexpr LaneMask all_lanes = ~LaneMask{0};

template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  if (lanes == all_lanes) {
    for (unsigned lane = 0; lane < warp_size; ++lane) visit(lane);
    return;
  }
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

/// One value of any type in each lane. Narrow integers are kept extended to 64 bits.
using Row = std::array<std::uint64_t, warp_size>;

/// The number of a row. Registers, constants and special registers all have one, so that an
/// instruction reads every operand in the same way.
using Slot = std::uint32_t;
constexpr Slot no_slot = ~Slot{0};

class Warp;
struct Instruction;

/// Carries out an instruction for some lanes of a warp.
using Action = void (*)(const Instruction& instruction, Warp& warp, LaneMask lanes);

struct Instruction {
  Action action = nullptr;
  Slot guard = no_slot;
  bool guard_negated = false;
  std::array<Slot, 6> slots{};
  std::uint64_t immediate = 0;  ///< An address's offset, or a branch's target.
  std::uint32_t mode = 0;       ///< Whatever else the action needs to know.
  std::uint32_t line = 0;
};

enum class Special { tid, ntid, ctaid, nctaid, laneid, warpid, dynamic_shared_bytes };

struct SpecialSlot {
  Slot slot;
  Special which;
  unsigned axis;
};

struct ConstantSlot {
  Slot slot;
  std::uint64_t bits;
};

struct ParameterPlace {
  std::size_t offset;
  std::size_t size;
};

struct Program {
  std::vector<Instruction> code;
  Slot slot_count = 0;
  std::vector<ConstantSlot> constants;
  std::vector<SpecialSlot> specials;
  std::vector<ParameterPlace> parameters;
  std::size_t parameter_bytes = 0;
  std::size_t local_bytes = 0;          ///< Per thread.
  std::size_t static_shared_bytes = 0;  ///< Dynamic shared memory follows it.
};

}  // namespace ptxrt::emulator

// A module, decoded: what is left of PTX once names, types and modifiers have been resolved.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "addresses.hpp"
#include "ptxrt/ptx/body.hpp"

namespace ptxrt::emulator {

constexpr unsigned warp_size = 32;

/// A bit for each lane of a warp.
using LaneMask = std::uint32_t;
constexpr LaneMask all_lanes = ~LaneMask{0};

inline unsigned first_lane(LaneMask lanes) {
  return static_cast<unsigned>(std::countr_zero(lanes));
}

template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  if (lanes == all_lanes) {
    for (unsigned lane = 0; lane < warp_size; ++lane) visit(lane);
    return;
  }
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

/// A register: one value of any type for each lane. Narrow integers are kept extended to 64 bits.
using RegisterRow = std::array<std::uint64_t, warp_size>;

/// The lanes in which a predicate holds.
inline LaneMask lanes_set(const RegisterRow& predicate) {
  LaneMask lanes = 0;
  for (unsigned lane = warp_size; lane-- > 0;)
    lanes = lanes << 1U | static_cast<LaneMask>(predicate[lane] & 1U);
  return lanes;
}

/// The index of a row in a routine's register file. Constants and special registers have rows too,
/// so that an instruction reads every operand in the same way.
using Slot = std::uint32_t;
constexpr Slot no_slot = ~Slot{0};

class Warp;
struct Instruction;

/// Carries out an instruction for some lanes of a warp.
using Handler = void (*)(const Instruction& instruction, Warp& warp, LaneMask lanes);

struct Instruction {
  Handler handler = nullptr;
  Slot guard = no_slot;
  bool guard_negated = false;
  std::array<Slot, 6> slots{};
  std::uint64_t immediate = 0;  ///< An address's offset, a branch's target or a call's number.
  std::uint32_t mode = 0;       ///< Flags or a sub-opcode, as the handler defines them.
  std::uint32_t line = 0;
  std::uint32_t flow = 0;  ///< An index into Program::flows, on a statement's first instruction.
};

/// How a PTX statement uses its registers, so that the sanitizer can follow undefined values.
struct DataFlow {
  enum class Kind : std::uint8_t {
    compute,   ///< The results are undefined if an operand is.
    move,      ///< As `compute`, but it may also copy the accumulator of an unfinished wgmma.
    select,    ///< The first operand that is read chooses one of the other two.
    both,      ///< `and` of predicates: a defined false decides it.
    either,    ///< `or` of predicates: a defined true decides it.
    effect,    ///< It acts on its operands, so each must be defined.
    transfer,  ///< Its handler follows the values, into memory or into other lanes.
    wgmma,     ///< As `transfer`, and its accumulators may be those of an unfinished wgmma.
  };

  Kind kind = Kind::compute;
  std::vector<Slot> reads{};
  std::vector<Slot> writes{};
  std::vector<Slot> addresses{};
};

/// The special registers that stay the same while a routine runs.
enum class Special {
  tid,
  ntid,
  ctaid,
  nctaid,
  laneid,
  warpid,
  lane_mask,  ///< `part` has a bit each for lower lanes, this lane and higher lanes.
  clusterid,
  nclusterid,
  cluster_ctaid,
  cluster_nctaid,
  cluster_ctarank,
  cluster_nctarank,
  is_explicit_cluster,
  smid,
  nsmid,
  gridid,
  grid_workspace,  ///< The half of its address that `part` shifts down.
  shared_address,  ///< Of the shared variable whose number is `part`.
  dynamic_shared_bytes,
  shared_bytes,
  frame,  ///< The frame pointer, which PTX has no name for.
};

struct SpecialSlot {
  Slot slot;
  Special which;
  unsigned part;
};

struct ConstantSlot {
  Slot slot;
  std::uint64_t bits;
};

/// Where an argument or a result is: in a slot, or else at an offset in the routine's frame. For a
/// kernel's parameters the offset is in their own space.
struct ValueLocation {
  Slot slot;
  std::size_t offset;
  std::size_t size;
};

/// Where a call's arguments and results are, on the caller's side or on the callee's.
struct CallingConvention {
  std::vector<ValueLocation> arguments{};
  std::vector<ValueLocation> results{};
};

/// A function that the driver provides, for one lane.
using SystemCall = std::uint64_t (*)(Warp& warp, unsigned lane,
                                     const std::array<std::uint64_t, 5>& arguments);

/// A kernel or a device function.
struct Routine {
  std::string name{};
  std::size_t file = 0;
  bool is_kernel = false;
  std::string unsupported_reason{};  ///< Why the emulator cannot run it; empty if it can.
  SystemCall system = nullptr;

  std::uint32_t entry = 0;
  CallingConvention convention{};
  Slot slot_count = 0;
  std::vector<ConstantSlot> constants{};
  std::vector<SpecialSlot> specials{};
  std::size_t frame_bytes = 0;
  std::size_t frame_alignment = 16;
  std::size_t parameter_bytes = 0;

  std::vector<std::size_t> callees{};  ///< The routines that it calls directly.
  bool calls_indirectly = false;
  bool uses_wgmma = false;
  bool may_signal_host = false;  ///< It has a volatile store, or an instruction of system scope.
  std::set<std::size_t> shared_variables{};
};

struct SharedVariable {
  std::size_t size = 0;
  std::size_t alignment = 1;
};

/// A row of the line table: the source position of the instructions from `first_instruction` on.
struct LineEntry {
  std::size_t first_instruction = 0;
  std::size_t file = 0;
  ptx::Location innermost{};
  ptx::Location outermost{};  ///< The position of the outermost inlined call.
};

struct Program {
  std::vector<Instruction> code;
  std::vector<Routine> routines;
  std::vector<CallingConvention> calls;
  std::vector<LineEntry> line_table;

  std::vector<DataFlow> flows{{}};  ///< Empty but for the first, unless the device sanitizes.

  /// What instructions with many operands keep beside them; see Decoder::keep().
  std::vector<std::shared_ptr<const void>> details;

  /// Indexed by variable number. The first two are the special ones of addresses.hpp.
  std::vector<SharedVariable> shared_variables{{reserved_shared_bytes, 16}, {0, 16}};

  /// Local variables outside any function, which PTX had before 3.0. They start each kernel's
  /// frame.
  std::size_t module_local_bytes = 0;
  bool has_flows = false;
};

}  // namespace ptxrt::emulator

// Turns a routine's statements into instructions, once, when its module is loaded.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>

#include "scopes.hpp"

namespace ptxrt::emulator {

/// Appends a routine's code to the program, or sets its `unsupported_reason`. Throws an InputError
/// for PTX that no assembler would take.
void decode_routine(const ptx::Routine& text, Routine& routine, Program& program,
                    const ptx::Outline& outline, Linker& linker);

/// An address, ready for an instruction: `base` plus `offset`, cut to 32 bits if `narrow`.
struct AddressOperand {
  Slot base;
  std::uint64_t offset;
  bool narrow;

  /// The address for a lane, given the row of `base`.
  [[nodiscard]] Address of(const RegisterRow& row, unsigned lane) const {
    return (row[lane] + offset) & (narrow ? window_bytes - 1 : ~Address{0});
  }
};

/// One instruction as it is being decoded. The opcode's decode function takes the modifiers that it
/// understands. If any is left over the kernel is unsupported, so none is ever ignored by accident.
class Decoder {
 public:
  Decoder(const ptx::Instruction& text, Scopes& scopes);

  [[nodiscard]] std::string_view opcode() const { return text_.opcode; }
  [[nodiscard]] std::size_t operand_count() const { return text_.operands.size(); }
  [[nodiscard]] const ptx::Operand& operand(std::size_t index) const;
  [[nodiscard]] Arch target() const { return scopes_.target(); }  ///< The file's .target.
  [[nodiscard]] Scopes& scopes() const { return scopes_; }

  [[nodiscard]] bool has(std::string_view modifier) const;

  /// Takes a modifier, if it is there.
  bool take(std::string_view modifier);

  /// Takes the first of `choices` that is there, and returns its position.
  std::optional<unsigned> take_one_of(std::initializer_list<std::string_view> choices);

  /// Takes modifiers that cannot change a result here, such as hints to caches. One that ends in a
  /// colon stands for all that start with it.
  void ignore(std::initializer_list<std::string_view> modifiers);

  /// Takes the next type, which must be there.
  ptx::Type take_type();

  /// Takes the first modifier that is one of `choices`, so that operands' types come in order.
  std::optional<unsigned> take_next_of(std::span<const std::string_view> choices);

  /// The modifiers that have not been taken.
  [[nodiscard]] std::span<const std::string_view> modifiers() const { return modifiers_; }

  /// Takes a state space; generic if there is none. A shared address names its block, so
  /// .shared::cluster is no different from .shared.
  ptx::Space take_space();

  /// The slot that an operand is read from, or written to.
  Slot source(const ptx::Operand& operand, const ptx::Type& type);
  Slot destination(const ptx::Operand& operand);

  /// The symbol that an operand names. Throws Unsupported if the emulator cannot use it.
  Symbol symbol(const ptx::Operand& operand);

  /// The parts of a vector, in braces or in a register; any other operand alone.
  std::vector<ptx::Operand> elements(const ptx::Operand& operand);

  /// The index of an operand's component: 0 for .x, and so on. It must be less than `width`.
  [[nodiscard]] unsigned component(const ptx::Operand& operand, std::size_t width) const;

  /// Decodes an address in `space`. A variable's name becomes its address in that space.
  AddressOperand address(const ptx::Operand& operand, ptx::Space space);

  /// As address(), for operand `index`, which must be in square brackets.
  AddressOperand bracketed_address(std::size_t index, ptx::Space space);

  /// Appends an instruction to the program, with the guard predicate of the one being decoded.
  void emit(Instruction instruction);

  /// Keeps what does not fit in an Instruction for as long as the program. Returns the immediate by
  /// which details_of() finds it.
  template <class Details>
  std::uint64_t keep(Details details) {
    auto& kept = scopes_.program().details;
    kept.push_back(std::make_shared<const Details>(std::move(details)));
    return std::bit_cast<std::uintptr_t>(kept.back().get());
  }

  /// Says how values flow through the statement. By default it computes its results from its
  /// operands, or else has an effect.
  void set_flow(DataFlow::Kind kind) { flow_kind_ = kind; }

  /// Attaches the statement's DataFlow to its first instruction.
  void finish();

  void require_operands(std::size_t count) const;
  void require_all_taken() const;
  void require_brackets(const ptx::Operand& operand) const;
  [[noreturn]] void unsupported() const;
  [[noreturn]] void unsupported(std::string_view what) const;
  [[noreturn]] void invalid(std::string_view problem) const;

 private:
  [[nodiscard]] Slot slot_of(const Symbol& found, const ptx::Operand& operand) const;
  Slot register_slot(const ptx::Operand& operand);
  AddressOperand element_address(ptx::Operand element, ptx::Space space);
  Slot derived(Slot from, std::uint64_t immediate, Handler handler);

  const ptx::Instruction& text_;
  Scopes& scopes_;
  std::vector<std::string_view> modifiers_;
  Slot guard_ = no_slot;
  std::size_t first_instruction_;
  DataFlow flow_;
  std::optional<DataFlow::Kind> flow_kind_;
};

template <class Details>
const Details& details_of(const Instruction& instruction) {
  return *std::bit_cast<const Details*>(static_cast<std::uintptr_t>(instruction.immediate));
}

/// A row of an opcode table: an instruction's name, and the function that decodes it.
struct Opcode {
  std::string_view name;
  void (*decode)(Decoder& decoder);
  std::string_view
      modifier{};  ///< The row is only for instructions that have it, and wins for them.
};

/// The row for an instruction in the tables; null if there is none.
const Opcode* find_opcode(const ptx::Instruction& text,
                          std::initializer_list<std::span<const Opcode>> families);

// Each file instructions/NAME.cpp defines NAME_opcodes(). The build lists the files.
#define PTXRT_INSTRUCTION_FILE(name) std::span<const Opcode> name##_opcodes();
#include "instruction_files.inc"

/// Emits Warp::sync_lanes(). The instruction that reads the exchanged values must be the very next.
void emit_warp_sync(Decoder& decoder, Slot value, Slot members);

/// Emits an instruction that all 32 lanes run together, as `.sync.aligned` demands.
void emit_for_whole_warp(Decoder& decoder, const Instruction& instruction);

}  // namespace ptxrt::emulator

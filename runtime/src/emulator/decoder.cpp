#include "emulator/decoder.hpp"

#include <algorithm>

#include "emulator/arithmetic/arithmetic.hpp"
#include "emulator/warp.hpp"
#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

using ptx::Space;
using support::format;
using OperandKind = ptx::Operand::Kind;

struct SpecialRegister {
  std::string_view name;
  Special which;
  bool has_axes;
};

constexpr auto special_registers = std::to_array<SpecialRegister>({
    {"%tid", Special::tid, true},
    {"%ntid", Special::ntid, true},
    {"%ctaid", Special::ctaid, true},
    {"%nctaid", Special::nctaid, true},
    {"%laneid", Special::laneid, false},
    {"%warpid", Special::warpid, false},
    {"%dynamic_smem_size", Special::dynamic_shared_bytes, false},
});

/// Special registers that PTX has and the emulator lacks, by the starts of their names.
constexpr auto other_special_registers = std::to_array<std::string_view>(
    {"%clock", "%cluster", "%ncluster", "%lanemask", "%smid", "%nsmid", "%nwarpid", "%gridid",
     "%pm", "%envreg", "%globaltimer", "%total_smem", "%aggr_smem", "%reserved_smem",
     "%is_explicit", "%current_graph"});

void decode_instruction(const ptx::Instruction& text, Scopes& scopes, Program& program) {
  Decoder decoder(text, scopes, program);
  const Opcode* opcode = find_arithmetic(text);
  if (opcode == nullptr)
    opcode = find_opcode(
        text.opcode, {move_opcodes(), memory_opcodes(), control_opcodes(), collective_opcodes()});
  if (opcode == nullptr && !ptx::is_opcode(text.opcode)) {
    decoder.invalid(format("Not a name of any known instruction: '{}'", text.opcode));
  }
  if (opcode == nullptr) decoder.unsupported();
  opcode->decode(decoder);
  decoder.require_all_taken();
}

}  // namespace

const Opcode* find_opcode(std::string_view name,
                          std::initializer_list<std::span<const Opcode>> families) {
  for (const auto family : families) {
    const auto found = std::ranges::find(family, name, &Opcode::name);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

Address window_of(Space space) {
  if (space == Space::shared) return shared_window;
  if (space == Space::local) return local_window;
  return space == Space::param ? parameter_window : 0;
}

std::uint64_t literal_bits(const ptx::Operand& literal, const ptx::Type& type) {
  const bool floating = type.kind == ptx::Type::Kind::floating;
  if (!floating && literal.kind == OperandKind::integer) {
    return type.kind == ptx::Type::Kind::predicate && literal.value != 0 ? 1 : literal.value;
  }
  if (literal.kind == (type.size == 4 ? OperandKind::f32 : OperandKind::f64)) return literal.value;

  auto value = static_cast<double>(static_cast<std::int64_t>(literal.value));
  if (literal.kind == OperandKind::f64) value = std::bit_cast<double>(literal.value);
  if (literal.kind == OperandKind::f32) {
    value = std::bit_cast<float>(static_cast<std::uint32_t>(literal.value));
  }
  return type.size == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                        : std::bit_cast<std::uint64_t>(value);
}

Program decode_kernel(const ptx::Routine& kernel, const ptx::Outline& outline,
                      const GlobalAddresses& globals) {
  if (!kernel.parameters_known) {
    throw Unsupported(format("the emulator cannot read the parameters on line {}", kernel.line));
  }
  Program program;
  Scopes scopes(program, outline, globals);
  for (const auto& parameter : kernel.parameters) scopes.declare_parameter(parameter);

  for (const auto& statement : ptx::parse_body(kernel, input_name)) {
    if (const auto* text = std::get_if<ptx::Instruction>(&statement)) {
      decode_instruction(*text, scopes, program);
    } else if (const auto* variable = std::get_if<ptx::Variable>(&statement)) {
      scopes.declare(*variable);
    } else if (const auto* label = std::get_if<ptx::Label>(&statement)) {
      scopes.declare_label(label->name);
    } else {
      std::get<ptx::Brace>(statement) == ptx::Brace::open ? scopes.open() : scopes.close();
    }
  }
  decode_instruction({.line = kernel.line, .opcode = "exit"}, scopes, program);

  if (const auto missing = scopes.finish()) {
    throw InputError(input_name, program.code[missing->second].line,
                     format("Unknown symbol '{}'", missing->first));
  }
  return program;
}

Decoder::Decoder(const ptx::Instruction& text, Scopes& scopes, Program& program)
    : text_(text), scopes_(scopes), program_(program), modifiers_(text.modifiers) {
  if (text.guard) guard_ = destination(*text.guard);
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) require_operands(index + 1);
  return text_.operands[index];
}

void Decoder::require_operands(std::size_t count) const {
  if (count == operand_count()) return;
  require_all_taken();  // a modifier that is not understood may bring operands of its own
  invalid(format("Arguments mismatch for instruction '{}'", text_.opcode));
}

void Decoder::require_all_taken() const {
  if (!modifiers_.empty()) unsupported();
}

void Decoder::unsupported(std::string_view what) const {
  throw Unsupported(format("the emulator does not support {} (PTX line {})", what, text_.line));
}

void Decoder::invalid(std::string_view problem) const {
  throw InputError(input_name, text_.line, problem);
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<unsigned> Decoder::take_one_of(std::initializer_list<std::string_view> choices) {
  unsigned position = 0;
  for (const auto choice : choices) {
    if (take(choice)) return position;
    ++position;
  }
  return std::nullopt;
}

void Decoder::ignore(std::initializer_list<std::string_view> modifiers) {
  for (const auto ignored : modifiers) {
    std::erase_if(modifiers_, [ignored](std::string_view modifier) {
      return ignored.ends_with(':') ? modifier.starts_with(ignored) : modifier == ignored;
    });
  }
}

ptx::Type Decoder::take_type() {
  for (const auto modifier : modifiers_) {
    if (const auto type = ptx::parse_type(modifier)) {
      take(modifier);
      return *type;
    }
  }
  unsupported();
}

Space Decoder::take_space() {
  for (const auto modifier : modifiers_) {
    if (const auto space = ptx::parse_space(modifier); space && !modifier.ends_with("::cluster")) {
      take(modifier);
      return *space;
    }
  }
  return Space::generic;
}

Symbol Decoder::symbol(const ptx::Operand& operand) {
  const auto found = scopes_.find(operand.name);
  const auto names_it = [&](std::string_view start) { return operand.name.starts_with(start); };
  if (!found && operand.name.starts_with('%') &&
      std::ranges::none_of(other_special_registers, names_it)) {
    invalid(format("Unknown symbol '{}'", operand.name));
  }
  if (!found || found->space == Space::generic || !operand.component.empty()) {
    unsupported(format("the operand {}{}", operand.name, operand.component));
  }
  return *found;
}

std::optional<Slot> Decoder::special_register(const ptx::Operand& operand) {
  if (operand.name == "WARP_SZ") return scopes_.constant(warp_size);
  const auto* found = std::ranges::find(special_registers, operand.name, &SpecialRegister::name);
  if (found == special_registers.end()) return std::nullopt;
  if (!found->has_axes) return scopes_.special(found->which, 0);
  const auto axis = std::string_view(".x.y.z").find(operand.component);
  if (operand.component.size() != 2 || axis == std::string_view::npos) unsupported();
  return scopes_.special(found->which, static_cast<unsigned>(axis / 2));
}

/// A temporary that an extra instruction computes from another slot.
Slot Decoder::derived(Slot from, std::uint64_t immediate, Action action) {
  const Slot slot = scopes_.temporary();
  emit({.action = action, .slots = {slot, from}, .immediate = immediate});
  return slot;
}

Slot Decoder::source(const ptx::Operand& operand, const ptx::Type& type) {
  if (operand.kind == OperandKind::integer || operand.kind == OperandKind::f32 ||
      operand.kind == OperandKind::f64) {
    return scopes_.constant(literal_bits(operand, type));
  }
  if (operand.kind != OperandKind::name) unsupported();
  if (const auto slot = special_register(operand)) return *slot;
  if (operand.negated) {
    if (type.kind != ptx::Type::Kind::predicate) unsupported();
    return derived(destination(operand), 0, [](const Instruction& in, Warp& warp, LaneMask lanes) {
      for_each_lane(lanes, [&](unsigned i) { warp[in.slots[0]][i] = ~warp[in.slots[1]][i] & 1U; });
    });
  }

  const AddressOperand value = address(operand, Space::reg);
  if (value.offset == 0) return value.base;
  return derived(value.base, value.offset, [](const Instruction& in, Warp& warp, LaneMask lanes) {
    for_each_lane(lanes,
                  [&](unsigned i) { warp[in.slots[0]][i] = warp[in.slots[1]][i] + in.immediate; });
  });
}

Slot Decoder::destination(const ptx::Operand& operand) {
  if (operand.kind != OperandKind::name) unsupported();
  if (operand.name == "_") return scopes_.temporary();
  const Symbol found = symbol(operand);
  if (found.space != Space::reg) invalid(format("'{}' is not a register", operand.name));
  return static_cast<Slot>(found.place);
}

AddressOperand Decoder::address(const ptx::Operand& operand, Space space) {
  if (!operand.parts.empty()) unsupported();
  if (operand.name.empty()) return {scopes_.constant(operand.value), 0, false};
  if (scopes_.is_dynamic_shared(operand.name)) {
    const Address window = space == Space::generic ? shared_window : 0;
    return {scopes_.dynamic_shared_start(), window + operand.value, false};
  }
  const Symbol found = symbol(operand);
  if (found.space == Space::reg) {
    return {static_cast<Slot>(found.place), operand.value, found.size < sizeof(Address)};
  }
  const Address window = space == Space::generic ? window_of(found.space) : 0;
  return {scopes_.constant(window + found.place + operand.value), 0, false};
}

void Decoder::emit(Instruction instruction) {
  instruction.guard = guard_;
  instruction.guard_negated = text_.guard && text_.guard->negated;
  instruction.line = static_cast<std::uint32_t>(text_.line);
  program_.code.push_back(instruction);
}

}  // namespace ptxrt::emulator

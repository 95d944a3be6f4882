#include "decoder.hpp"

#include <algorithm>
#include <utility>

#include "arithmetic/arithmetic.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/names.hpp"
#include "special_registers.hpp"
#include "support/format.hpp"
#include "warp.hpp"

namespace ptxrt::emulator {
namespace {

using ptx::Space;
using support::format;
using OperandKind = ptx::Operand::Kind;

bool is_array_element(const ptx::Operand& operand) {
  return operand.kind == OperandKind::name && operand.parts.size() == 1;
}

const Opcode* find_instruction(const ptx::Instruction& text) {
  if (const Opcode* arithmetic = find_arithmetic(text)) return arithmetic;
  const std::initializer_list<std::span<const Opcode>> families{
#define PTXRT_INSTRUCTION_FILE(name) name##_opcodes(),
#include "instruction_files.inc"
  };
  return find_opcode(text, families);
}

void decode_instruction(const ptx::Instruction& text, Scopes& scopes) {
  Decoder decoder(text, scopes);
  const Opcode* opcode = find_instruction(text);
  if (opcode == nullptr && !ptx::is_opcode(text.opcode)) {
    decoder.invalid(format("Not a name of any known instruction: '{}'", text.opcode));
  }
  if (opcode == nullptr) decoder.unsupported();
  if (decoder.has(".sys") ||
      (text.opcode == "st" && decoder.has(".volatile") && !decoder.has(".shared")))
    scopes.routine().may_signal_host = true;
  opcode->decode(decoder);
  decoder.require_all_taken();
  decoder.finish();
}

void declare_parameters(const ptx::Routine& text, Scopes& scopes) {
  const auto refuse = [&] {
    return Unsupported(format("the emulator cannot take the parameters on PTX line {}", text.line));
  };
  const auto declare = [&](const ptx::Variable& parameter, std::vector<ValueLocation>& into) {
    if (text.is_kernel) return into.push_back(scopes.declare_kernel_parameter(parameter));
    scopes.declare(parameter);
    const auto locations = scopes.locations_of(parameter.name);
    if (locations.empty()) throw refuse();
    into.insert(into.end(), locations.begin(), locations.end());
  };
  if (!text.parameters_known) throw refuse();
  CallingConvention& convention = scopes.routine().convention;
  if (!text.is_kernel) convention.arguments = convention.results = scopes.module_registers();
  for (const ptx::Variable& parameter : text.parameters) declare(parameter, convention.arguments);
  for (const ptx::Variable& result : text.results) declare(result, convention.results);
}

void decode_body(const ptx::Routine& text, Scopes& scopes) {
  Program& program = scopes.program();
  for (const auto& statement : ptx::parse_body(text, input_name)) {
    if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) {
      decode_instruction(*instruction, scopes);
    } else if (const auto* variable = std::get_if<ptx::Variable>(&statement)) {
      scopes.declare(*variable);
    } else if (const auto* label = std::get_if<ptx::Label>(&statement)) {
      scopes.declare_label(*label);
    } else if (const auto* location = std::get_if<ptx::Location>(&statement)) {
      const LineEntry before = program.line_table.back();
      program.line_table.push_back({program.code.size(), before.file, *location,
                                    location->inlined ? before.outermost : *location});
    } else {
      std::get<ptx::Brace>(statement) == ptx::Brace::open ? scopes.open() : scopes.close();
    }
  }
  decode_instruction({.line = text.line, .opcode = "ret"}, scopes);
}

}  // namespace

const Opcode* find_opcode(const ptx::Instruction& text,
                          std::initializer_list<std::span<const Opcode>> families) {
  const Opcode* general = nullptr;
  for (const auto family : families) {
    for (const Opcode& row : family) {
      if (row.name != text.opcode) continue;
      if (std::ranges::count(text.modifiers, row.modifier) != 0) return &row;
      if (row.modifier.empty() && general == nullptr) general = &row;
    }
  }
  return general;
}

void decode_routine(const ptx::Routine& text, Routine& routine, Program& program,
                    const ptx::Outline& outline, Linker& linker) {
  routine.is_kernel = text.is_kernel;
  routine.entry = static_cast<std::uint32_t>(program.code.size());
  program.line_table.push_back({routine.entry, routine.file});
  Scopes scopes(program, routine, outline, linker);
  try {
    declare_parameters(text, scopes);
    scopes.open();
    decode_body(text, scopes);
    scopes.finish();
  } catch (const Unsupported& unsupported) {
    routine.unsupported_reason = unsupported.what();
  }
}

Decoder::Decoder(const ptx::Instruction& text, Scopes& scopes)
    : text_(text),
      scopes_(scopes),
      modifiers_(text.modifiers),
      first_instruction_(scopes.program().code.size()) {
  if (text.guard) guard_ = register_slot(*text.guard);
}

void Decoder::finish() {
  Program& program = scopes_.program();
  if (!program.has_flows || program.code.size() == first_instruction_) return;
  using enum DataFlow::Kind;
  flow_.kind = flow_kind_.value_or(flow_.writes.empty() ? effect : compute);
  program.code[first_instruction_].flow = static_cast<std::uint32_t>(program.flows.size());
  program.flows.push_back(std::move(flow_));
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) require_operands(index + 1);
  return text_.operands[index];
}

void Decoder::require_operands(std::size_t count) const {
  if (count == operand_count()) return;
  require_all_taken();  // An unsupported modifier may explain the operand count.
  invalid(format("Arguments mismatch for instruction '{}'", text_.opcode));
}

void Decoder::require_all_taken() const {
  if (!modifiers_.empty()) unsupported();
}

void Decoder::unsupported() const {
  const std::size_t count = operand_count();
  unsupported(format("{} with {} operand{}", text_.spelling(), count, count == 1 ? "" : "s"));
}

void Decoder::unsupported(std::string_view what) const {
  throw Unsupported(format("the emulator does not support {} (PTX line {})", what, text_.line));
}

void Decoder::invalid(std::string_view problem) const {
  throw InputError(input_name, text_.line, problem);
}

bool Decoder::has(std::string_view modifier) const {
  return std::ranges::count(modifiers_, modifier) != 0;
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

std::optional<unsigned> Decoder::take_next_of(std::span<const std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end()) return std::nullopt;
  const auto position = static_cast<unsigned>(std::ranges::find(choices, *found) - choices.begin());
  modifiers_.erase(found);
  return position;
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
    if (const auto space = ptx::parse_space(modifier)) {
      take(modifier);
      return *space;
    }
  }
  return Space::generic;
}

Symbol Decoder::symbol(const ptx::Operand& operand) {
  const auto found = scopes_.find(operand.name);
  if (!found && operand.name.starts_with('%')) invalid(format("Unknown symbol '{}'", operand.name));
  if (!found && operand.name.starts_with("__cudaCDP"))  // The device runtime's functions.
    unsupported(format("dynamic parallelism, which '{}' is part of", operand.name));
  if (!found)
    unsupported(format("'{}', which the PTX does not define", demangle(std::string(operand.name))));
  if (found->kind == Symbol::Kind::unusable || (found->width == 1 && !operand.component.empty()))
    unsupported(format("the operand {}{}", operand.name, operand.component));
  return *found;
}

unsigned Decoder::component(const ptx::Operand& operand, std::size_t width) const {
  const std::size_t at = operand.component.size() == 2
                             ? std::string_view("xyzwrgba").find(operand.component[1])
                             : std::string_view::npos;
  if (at == std::string_view::npos || at % 4 >= width) unsupported();
  return at % 4;
}

std::vector<ptx::Operand> Decoder::elements(const ptx::Operand& operand) {
  if (operand.kind == OperandKind::vector) return operand.parts;
  const bool is_bare = operand.kind == OperandKind::name && operand.component.empty();
  const Symbol special{.width = is_special_vector(operand.name) ? 4U : 1U};
  const std::size_t width = is_bare ? scopes_.find(operand.name).value_or(special).width : 1;
  std::vector<ptx::Operand> parts(width, operand);
  for (std::size_t i = 0; i < width && width > 1; ++i)
    parts[i].component = std::string_view(".x.y.z.w").substr(2 * (i % 4), 2);
  return parts;
}

/// A temporary that an extra instruction computes from another slot.
Slot Decoder::derived(Slot from, std::uint64_t immediate, Handler handler) {
  const Slot slot = scopes_.temporary();
  emit({.handler = handler, .slots = {slot, from}, .immediate = immediate});
  return slot;
}

Slot Decoder::source(const ptx::Operand& operand, const ptx::Type& type) {
  if (operand.kind == OperandKind::integer || operand.kind == OperandKind::f32 ||
      operand.kind == OperandKind::f64) {
    return flow_.reads.emplace_back(scopes_.constant(literal_bits(operand, type)));
  }
  if (operand.kind != OperandKind::name) unsupported();
  if (!scopes_.find(operand.name)) {
    if (const auto slot = special_register(*this, operand)) return *slot;
  }
  if (operand.negated) {
    if (type.kind != ptx::Type::Kind::predicate) unsupported();
    return derived(flow_.reads.emplace_back(register_slot(operand)), 0,
                   [](const Instruction& in, Warp& warp, LaneMask lanes) {
                     for_each_lane(lanes, [&](unsigned i) {
                       warp[in.slots[0]][i] = ~warp[in.slots[1]][i] & 1U;
                     });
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
  return flow_.writes.emplace_back(register_slot(operand));
}

Slot Decoder::register_slot(const ptx::Operand& operand) {
  if (operand.kind != OperandKind::name) unsupported();
  if (operand.name == "_") return scopes_.temporary();
  const Symbol found = symbol(operand);
  if (found.kind != Symbol::Kind::reg) invalid(format("'{}' is not a register", operand.name));
  return slot_of(found, operand);
}

Slot Decoder::slot_of(const Symbol& found, const ptx::Operand& operand) const {
  return static_cast<Slot>(found.position) +
         (found.width == 1 ? 0 : component(operand, found.width));
}

AddressOperand Decoder::element_address(ptx::Operand element, Space space) {
  const ptx::Operand index = std::exchange(element.parts, {}).front();
  const std::size_t element_bytes = symbol(element).element_bytes;
  if (element_bytes == 0) invalid(format("'{}' is not an array", element.name));
  const AddressOperand start = address(element, space);
  const Slot slot = scopes_.temporary();
  emit({.handler =
            [](const Instruction& in, Warp& warp, LaneMask lanes) {
              for_each_lane(lanes, [&](unsigned i) {
                const std::int64_t number = static_cast<std::int32_t>(warp[in.slots[2]][i]);
                warp[in.slots[0]][i] = warp[in.slots[1]][i] + number * in.immediate;
              });
            },
        .slots = {slot, start.base, source(index, ptx::parse_type(".s32").value())},
        .immediate = element_bytes});
  return {slot, start.offset, false};
}

AddressOperand Decoder::address(const ptx::Operand& operand, Space space) {
  if (is_array_element(operand)) return element_address(operand, space);
  if (!operand.parts.empty()) unsupported();
  if (operand.name.empty()) return {scopes_.constant(operand.value), 0, false};
  const Symbol found = symbol(operand);
  if (found.kind == Symbol::Kind::reg) {
    auto& uses = space == Space::reg ? flow_.reads : flow_.addresses;
    return {uses.emplace_back(slot_of(found, operand)), operand.value,
            found.size < sizeof(Address)};
  }
  const Address shift = (space == Space::generic ? window_of(found.space) : 0) + operand.value;
  if (found.space == Space::shared)
    return {scopes_.special(Special::shared_address, static_cast<unsigned>(found.position)), shift,
            false};
  const Address offset = found.address() + shift;
  if (found.kind == Symbol::Kind::in_frame)
    return {scopes_.special(Special::frame, 0), offset, false};
  return {scopes_.constant(offset), 0, false};
}

AddressOperand Decoder::bracketed_address(std::size_t index, Space space) {
  require_brackets(operand(index));
  return address(operand(index), space);
}

void Decoder::require_brackets(const ptx::Operand& operand) const {
  if (operand.kind != OperandKind::address && !is_array_element(operand))
    invalid("an address needs square brackets");
}

void Decoder::emit(Instruction instruction) {
  instruction.guard = guard_;
  instruction.guard_negated = text_.guard && text_.guard->negated;
  instruction.line = static_cast<std::uint32_t>(text_.line);
  scopes_.program().code.push_back(instruction);
}

}  // namespace ptxrt::emulator

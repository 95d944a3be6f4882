#include "scopes.hpp"

#include <algorithm>
#include <utility>

#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::emulator {

Scopes::Scopes(Program& program, Routine& routine, const ptx::Outline& outline, Linker& linker)
    : program_(program),
      routine_(routine),
      linker_(linker),
      target_(outline.target.value().value),
      scopes_(1) {
  if (routine.is_kernel) routine.frame_bytes = program.module_local_bytes;
  constexpr std::size_t most_registers = 4096;
  for (const ptx::Variable& variable : outline.variables) {
    const std::size_t count = std::max<std::size_t>(variable.numbered, 1);
    if (variable.space != ptx::Space::reg || variable.elements || count > most_registers ||
        module_slots_ > most_registers)
      continue;
    const Symbol first = module_registers_.emplace_back(&variable, allocate(variable)).second;
    module_slots_ = routine.slot_count += static_cast<Slot>((count - 1) * first.width);
  }
}

std::vector<ValueLocation> Scopes::module_registers() const {
  std::vector<ValueLocation> locations;
  for (Slot slot = 0; slot < module_slots_; ++slot)
    locations.push_back({slot, 0, sizeof(std::uint64_t)});
  return locations;
}

std::optional<Symbol> Scopes::find_in_module(std::string_view name) const {
  for (auto [variable, symbol] : module_registers_) {
    std::string_view rest = name;
    if (!support::consume(rest, variable->name)) continue;
    if (variable->numbered == 0 && rest.empty()) return symbol;
    const std::size_t number = support::parse_number<std::size_t>(rest).value_or(SIZE_MAX);
    symbol.position += number * symbol.width;
    if (number < variable->numbered) return symbol;
  }
  return linker_.find(routine_.file, name);
}

void Scopes::open() {
  scopes_.push_back({.parent = current_});
  current_ = scopes_.size() - 1;
}

void Scopes::close() { current_ = scopes_[current_].parent; }

void Scopes::declare(const ptx::Variable& variable) {
  scopes_[current_].declared[variable.name] = variable;
}

ValueLocation Scopes::declare_kernel_parameter(const ptx::Variable& parameter) {
  declare(parameter);
  const std::size_t offset = append(routine_.parameter_bytes, parameter);
  const bool opaque = parameter.type.kind == ptx::Type::Kind::opaque;
  scopes_[current_].allocated[parameter.name] =
      opaque ? Symbol{}
             : Symbol{Symbol::Kind::variable,     ptx::Space::param, first_parameter + offset, 0, 1,
                      element_bytes_of(parameter)};
  return {no_slot, offset, parameter.size()};
}

void Scopes::declare_label(const ptx::Label& label) {
  if (label.targets.empty()) {
    scopes_[current_].labels[label.name] = program_.code.size();
  } else {
    branch_targets_[label.name] = label.targets;
  }
}

const std::vector<ptx::Operand>* Scopes::branch_targets(std::string_view name) const {
  const auto found = branch_targets_.find(name);
  return found == branch_targets_.end() ? nullptr : &found->second;
}

std::pair<std::size_t, const ptx::Variable*> Scopes::look_up(std::string_view name) const {
  // %r12 may be one of %r<20>.
  const auto stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const auto number = support::parse_number<std::size_t>(name.substr(stem.size()));
  for (std::size_t scope = current_;; scope = scopes_[scope].parent) {
    const auto& declared = scopes_[scope].declared;
    if (const auto found = declared.find(name); found != declared.end()) {
      if (found->second.numbered == 0) return {scope, &found->second};
    }
    if (const auto found = declared.find(stem); number && found != declared.end()) {
      if (*number < found->second.numbered) return {scope, &found->second};
    }
    if (scope == 0) return {0, nullptr};
  }
}

std::optional<Symbol> Scopes::find(std::string_view name) {
  const auto [scope, variable] = look_up(name);
  auto& allocated = scopes_[scope].allocated;
  if (variable != nullptr && !allocated.contains(name)) allocated[name] = allocate(*variable);
  const auto found = variable != nullptr ? allocated[name] : find_in_module(name);
  if (found && found->space == ptx::Space::shared)
    routine_.shared_variables.insert(found->position);
  return found;
}

std::vector<ValueLocation> Scopes::locations_of(std::string_view name) {
  const Symbol found = find(name).value_or(Symbol{});
  if (found.kind == Symbol::Kind::in_frame) return {{no_slot, found.position, found.size}};
  std::vector<ValueLocation> locations;
  for (std::size_t i = 0; i < found.width && found.kind == Symbol::Kind::reg; ++i)
    locations.push_back({static_cast<Slot>(found.position + i), 0, found.size});
  return locations;
}

Symbol Scopes::allocate(const ptx::Variable& variable) {
  using enum ptx::Space;
  if (variable.space == reg) {
    if (variable.elements) return {};
    // A .b128 register is a vector of two halves.
    const auto width =
        static_cast<Slot>(variable.vector_width * (variable.type.size == 16 ? 2 : 1));
    return {Symbol::Kind::reg, reg, std::exchange(routine_.slot_count, routine_.slot_count + width),
            variable.type.size, width};
  }
  if (variable.space != local && variable.space != param)
    return linker_.define(routine_.file, variable);
  routine_.frame_alignment = std::max(routine_.frame_alignment, variable.alignment);
  return {Symbol::Kind::in_frame, local, append(routine_.frame_bytes, variable),
          variable.size(),        1,     element_bytes_of(variable)};
}

Slot Scopes::constant(std::uint64_t bits) {
  const auto [entry, is_new] = constants_.try_emplace(bits, routine_.slot_count);
  if (is_new) routine_.constants.push_back({temporary(), bits});
  return entry->second;
}

Slot Scopes::special(Special which, unsigned part) {
  for (const auto& known : routine_.specials) {
    if (known.which == which && known.part == part) return known.slot;
  }
  return routine_.specials.emplace_back(SpecialSlot{temporary(), which, part}).slot;
}

Slot Scopes::carry() {
  if (!carry_) carry_ = temporary();
  return *carry_;
}

void Scopes::refer_to_label(std::string_view name) {
  references_.push_back({name, current_, program_.code.size()});
}

void Scopes::finish() {
  for (const auto& [label, innermost, instruction] : references_) {
    std::size_t scope = innermost;
    while (!scopes_[scope].labels.contains(label)) {
      if (scope == 0)
        throw InputError(input_name, program_.code[instruction].line,
                         support::format("Unknown symbol '{}'", label));
      scope = scopes_[scope].parent;
    }
    program_.code[instruction].immediate = scopes_[scope].labels[label];
  }
}

}  // namespace ptxrt::emulator

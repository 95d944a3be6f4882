#include "emulator/scopes.hpp"

#include <algorithm>

#include "support/strings.hpp"

namespace ptxrt::emulator {
namespace {

std::size_t align_up(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

/// Takes room for a variable at the end of `used`, and returns its offset.
std::size_t append(std::size_t& used, const ptx::Variable& variable) {
  const std::size_t offset = align_up(used, variable.alignment);
  // Saturates far above any limit, which refuses the kernel.
  used = std::min(offset + variable.size(), std::size_t{1} << 60U);
  return offset;
}

bool is_dynamic(const ptx::Variable& variable) {
  return variable.space == ptx::Space::shared &&
         (variable.linkage == ptx::Linkage::external || variable.elements == 0);
}

}  // namespace

Scopes::Scopes(Program& program, const ptx::Outline& outline, const GlobalAddresses& globals)
    : program_(program), target_(outline.target.value().value), globals_(globals), scopes_(1) {
  for (const auto& variable : outline.variables) declare(variable);
  open();
}

void Scopes::open() {
  scopes_.push_back({.parent = current_});
  current_ = scopes_.size() - 1;
}

void Scopes::close() { current_ = scopes_[current_].parent; }

void Scopes::declare(const ptx::Variable& variable) {
  scopes_[current_].declared[variable.name] = variable;
}

void Scopes::declare_parameter(const ptx::Variable& parameter) {
  declare(parameter);
  const std::size_t offset = append(program_.parameter_bytes, parameter);
  program_.parameters.push_back({offset, parameter.size()});
  scopes_[current_].placed[parameter.name] = {ptx::Space::param, offset};
}

void Scopes::declare_label(std::string_view name) {
  scopes_[current_].labels[name] = program_.code.size();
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
  if (variable == nullptr) return std::nullopt;
  auto& placed = scopes_[scope].placed;
  if (!placed.contains(name)) placed[name] = place(*variable);
  return placed[name];
}

/// What the emulator has no place for comes back in the generic space.
Symbol Scopes::place(const ptx::Variable& variable) {
  using enum ptx::Space;
  const ptx::Space space = variable.space;
  if (space == reg && variable.vector_width == 1 && variable.size() <= sizeof(std::uint64_t)) {
    return {reg, temporary(), variable.size()};
  }
  if (space == shared) return {shared, append(program_.static_shared_bytes, variable)};
  if (space == local) return {local, append(program_.local_bytes, variable)};
  if (const auto found = globals_.find(variable.name); found != globals_.end()) {
    return {space, found->second};
  }
  return {generic};
}

Slot Scopes::constant(std::uint64_t bits) {
  const auto [entry, is_new] = constants_.try_emplace(bits, program_.slot_count);
  if (is_new) program_.constants.push_back({temporary(), bits});
  return entry->second;
}

Slot Scopes::special(Special which, unsigned axis) {
  for (const auto& known : program_.specials) {
    if (known.which == which && known.axis == axis) return known.slot;
  }
  return program_.specials.emplace_back(SpecialSlot{temporary(), which, axis}).slot;
}

Slot Scopes::carry() {
  if (!carry_) carry_ = temporary();
  return *carry_;
}

bool Scopes::is_dynamic_shared(std::string_view name) const {
  const ptx::Variable* variable = look_up(name).second;
  return variable != nullptr && is_dynamic(*variable);
}

Slot Scopes::dynamic_shared_start() {
  if (!dynamic_shared_start_) dynamic_shared_start_ = temporary();
  return *dynamic_shared_start_;
}

void Scopes::refer_to_label(std::string_view name) {
  references_.push_back({name, current_, program_.code.size()});
}

std::optional<std::pair<std::string_view, std::size_t>> Scopes::finish() {
  if (dynamic_shared_start_) {
    std::size_t alignment = 16;
    for (const auto& scope : scopes_) {
      for (const auto& [name, variable] : scope.declared) {
        if (is_dynamic(variable)) alignment = std::max(alignment, variable.alignment);
      }
    }
    program_.static_shared_bytes = align_up(program_.static_shared_bytes, alignment);
    program_.constants.push_back({*dynamic_shared_start_, program_.static_shared_bytes});
  }

  for (const auto& reference : references_) {
    std::size_t scope = reference.scope;
    while (scope != 0 && !scopes_[scope].labels.contains(reference.label)) {
      scope = scopes_[scope].parent;
    }
    if (scope == 0) return std::pair(reference.label, reference.instruction);
    program_.code[reference.instruction].immediate = scopes_[scope].labels[reference.label];
  }
  return std::nullopt;
}

}  // namespace ptxrt::emulator

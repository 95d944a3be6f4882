#include "linker.hpp"

#include <cstring>

#include "ptxrt/error.hpp"
#include "support/format.hpp"
#include "system_calls.hpp"
#include "texture.hpp"

namespace ptxrt::emulator {
namespace {

using ptx::Linkage;
using ptx::Space;
using OperandKind = ptx::Operand::Kind;

/// ptxas does not pad a short row, as the PTX manual says that it does.
void flatten(const ptx::Operand& value, std::vector<const ptx::Operand*>& values) {
  if (value.kind != OperandKind::vector) return values.push_back(&value);
  for (const auto& part : value.parts) flatten(part, values);
}

Address generic_address(const Symbol& symbol) { return symbol.address() + window_of(symbol.space); }

}  // namespace

std::size_t append(std::size_t& used, const ptx::Variable& variable) {
  const std::size_t offset = align_up(used, variable.alignment);
  // The size saturates instead of overflowing, far above the limits that then refuse the kernel.
  used = std::min(offset + variable.size(), std::size_t{1} << 60U);
  return offset;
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

Variables::~Variables() {
  for (const auto& [name, segment] : segments_) {
    if (!memory_.try_free(segment.base, AllocationKind::variable))
      memory_.try_free(segment.base, AllocationKind::managed_variable);
  }
  for (const auto& [name, segment] : references_)
    memory_.try_free(segment.base, AllocationKind::variable);
}

Segment Variables::add(const ptx::Variable& variable) {
  const Address base =
      variable.managed ? memory_.allocate_on_host(AllocationKind::managed_variable, variable.size())
                       : memory_.allocate_variable(variable.space, variable.size());
  if (variable.space == Space::constant) constant_bytes_ += variable.size();
  return segments_.emplace(variable.name, memory_.find(base, 1))->second;
}

Address Variables::add_reference(std::string_view name, bool is_surface) {
  TextureReference reference{};
  reference.object.kind = is_surface ? TextureObject::Kind::surface : TextureObject::Kind::texture;
  std::ranges::fill(reference.object.sampling.addressMode, CU_TR_ADDRESS_MODE_CLAMP);
  reference.unbind();
  const Address base = memory_.allocate_variable(Space::global, sizeof reference);
  std::memcpy(references_.emplace(name, memory_.find(base, 1))->second.host, &reference,
              sizeof reference);
  return base | (is_surface ? TextureReference::surface_tag : TextureReference::texture_tag);
}

const Segment* Variables::find_reference(std::string_view name) const {
  const auto found = references_.find(name);
  return found == references_.end() ? nullptr : &found->second;
}

const Segment* Variables::find(std::string_view name) const {
  const auto found = segments_.lower_bound(name);
  return found == segments_.end() || found->first != name ? nullptr : &found->second;
}

Linker::Linker(std::span<const ptx::Outline> files, Program& program, Variables& variables)
    : program_(program), variables_(variables), internal_(files.size()) {
  std::vector<Allocated> pending;
  // Weak definitions go last, and only where there is no other.
  for (const bool weak : {false, true}) {
    for (std::size_t file = 0; file < files.size(); ++file)
      add_definitions(file, files[file], weak, pending);
  }
  for (std::size_t file = 0; file < files.size(); ++file) add_aliases(file, files[file]);
  for (const ptx::Outline& outline : files) add_system_calls(outline);
  for (const auto& [file, variable, symbol] : pending) {
    if (!initialise(file, *variable, symbol)) declare(file, variable->name, variable->linkage, {});
  }
}

void Linker::add_definitions(std::size_t file, const ptx::Outline& outline, bool weak,
                             std::vector<Allocated>& allocated) {
  const auto is_due = [&](std::string_view name, Linkage linkage) {
    return (linkage == Linkage::weak) == weak &&
           (linkage == Linkage::internal || !exported_.contains(name));
  };
  for (const ptx::Routine& routine : outline.routines) {
    if (routine.body && is_due(routine.name, routine.linkage))
      declare(file, routine.name, routine.linkage,
              add_routine({std::string(routine.name), file}, &routine));
  }
  for (const ptx::Variable& variable : outline.variables) {
    const bool elsewhere = variable.linkage == Linkage::external && variable.space != Space::shared;
    if (elsewhere || !is_due(variable.name, variable.linkage)) continue;
    allocated.push_back({file, &variable, allocate(variable)});
    declare(file, variable.name, variable.linkage, allocated.back().symbol);
  }
}

/// An alias has the linkage of its prototype.
void Linker::add_aliases(std::size_t file, const ptx::Outline& outline) {
  for (const ptx::Routine& prototype : outline.routines) {
    const auto alias = outline.aliases.find(prototype.name);
    if (alias != outline.aliases.end())
      declare(file, prototype.name, prototype.linkage,
              find(file, alias->second).value_or(Symbol{}));
  }
}

std::optional<Symbol> Linker::find(std::size_t file, std::string_view name) const {
  for (const auto* names : {&internal_[file], &exported_}) {
    if (const auto found = names->find(name); found != names->end()) return found->second;
  }
  return std::nullopt;
}

Symbol Linker::define(std::size_t file, const ptx::Variable& variable) {
  if (variable.linkage == Linkage::external && variable.space != Space::shared)
    return find(file, variable.name).value_or(Symbol{});
  const Symbol symbol = allocate(variable);
  return initialise(file, variable, symbol) ? symbol : Symbol{};
}

void Linker::declare(std::size_t file, std::string_view name, Linkage linkage,
                     const Symbol& symbol) {
  const bool own = linkage == Linkage::internal || linkage == Linkage::external;
  (own ? internal_[file] : exported_)[name] = symbol;
}

Symbol Linker::add_routine(Routine routine, const ptx::Routine* definition) {
  program_.routines.push_back(std::move(routine));
  definitions_.push_back(definition);
  return {.kind = Symbol::Kind::routine, .position = program_.routines.size() - 1};
}

/// Defines the system calls, such as vprintf, that the file declares and no file defines.
void Linker::add_system_calls(const ptx::Outline& outline) {
  for (const ptx::Routine& routine : outline.routines) {
    const SystemCall system = system_call(routine.name);
    if (system == nullptr || exported_.contains(routine.name)) continue;
    exported_[routine.name] =
        add_routine({.name = std::string(routine.name), .system = system}, nullptr);
  }
}

Symbol Linker::allocate(const ptx::Variable& variable) {
  Symbol symbol = place(variable);
  symbol.element_bytes = element_bytes_of(variable);
  return symbol;
}

Symbol Linker::place(const ptx::Variable& variable) {
  const Space space = variable.space;
  const bool is_surface = variable.type.name == "surfref";
  if (is_surface || variable.type.name == "texref" || space == Space::texture)
    return {Symbol::Kind::variable, Space::global,
            variables_.add_reference(variable.name, is_surface)};
  if (variable.type.kind == ptx::Type::Kind::opaque) return {};
  if (space == Space::shared) {
    auto& shared = program_.shared_variables;
    if (variable.linkage == Linkage::external || variable.size() == 0) {
      std::size_t& alignment = shared[dynamic_shared].alignment;
      alignment = std::max(alignment, variable.alignment);
      return {Symbol::Kind::variable, space, dynamic_shared};
    }
    shared.push_back({variable.size(), variable.alignment});
    return {Symbol::Kind::variable, space, shared.size() - 1};
  }
  if (space == Space::local)
    return {Symbol::Kind::variable, space, append(program_.module_local_bytes, variable)};
  if ((space != Space::global && space != Space::constant) || variable.size() == 0) return {};
  const Segment segment = variables_.add(variable);
  segments_[segment.base] = segment;
  return {Symbol::Kind::variable, space, segment.base - window_of(space)};
}

/// Writes a variable's initial values. Returns false if the emulator cannot evaluate one of them.
bool Linker::initialise(std::size_t file, const ptx::Variable& variable,
                        const Symbol& symbol) const {
  const auto segment = segments_.find(generic_address(symbol));
  if (variable.initializer.empty() || segment == segments_.end()) return true;
  const ptx::Operand all = ptx::parse_initializer(variable, input_name);
  std::vector<const ptx::Operand*> values;
  flatten(all, values);

  const std::size_t size = variable.type.size;
  if (values.size() * size > variable.size()) {
    throw InputError(input_name, variable.line,
                     support::format("the initial values do not fit '{}'", variable.name));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto bits = evaluate(file, *values[i], variable.type);
    if (!bits) return false;
    std::memcpy(segment->second.host + i * size, &*bits, std::min(size, sizeof *bits));
  }
  return true;
}

std::optional<std::uint64_t> Linker::evaluate(std::size_t file, const ptx::Operand& value,
                                              const ptx::Type& type) const {
  if (value.kind == OperandKind::list && value.name.empty() && value.parts.size() == 1 &&
      value.value != 0) {
    const auto whole = evaluate(file, value.parts[0], {"", ptx::Type::Kind::bits, sizeof(Address)});
    return whole ? std::optional((*whole & value.value) >> std::countr_zero(value.value)) : whole;
  }
  const bool generic =
      value.kind == OperandKind::list && value.name == "generic" && value.parts.size() == 1;
  if (!generic && value.kind != OperandKind::name)
    return value.parts.empty() ? std::optional(literal_bits(value, type)) : std::nullopt;
  const auto symbol = find(file, generic ? value.parts[0].name : value.name);
  if (!symbol || symbol->kind == Symbol::Kind::unusable || symbol->space == Space::shared)
    return std::nullopt;
  return value.value +
         (generic ? generic_address(*symbol) + value.parts[0].value : symbol->address());
}

}  // namespace ptxrt::emulator

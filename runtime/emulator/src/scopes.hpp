// Resolves names inside one routine.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "linker.hpp"

namespace ptxrt::emulator {

/// Nested scopes of registers, variables and labels. It lays out the routine's frame and slots as
/// names are first used.
class Scopes {
 public:
  Scopes(Program& program, Routine& routine, const ptx::Outline& outline, Linker& linker);

  [[nodiscard]] Arch target() const { return target_; }
  [[nodiscard]] Program& program() const { return program_; }
  [[nodiscard]] Routine& routine() const { return routine_; }

  void open();
  void close();
  void declare(const ptx::Variable& variable);
  ValueLocation declare_kernel_parameter(const ptx::Variable& parameter);

  /// Puts a label at the next instruction, or names a list of targets.
  void declare_label(const ptx::Label& label);
  [[nodiscard]] const std::vector<ptx::Operand>* branch_targets(std::string_view name) const;

  std::optional<Symbol> find(std::string_view name);

  /// Where a register or a variable of the frame is, or each element of a vector register. Empty
  /// for any other name.
  std::vector<ValueLocation> locations_of(std::string_view name);

  /// The registers that are declared outside any function, as PTX could before 3.0. Each call
  /// passes them in before its arguments, and back before its results.
  [[nodiscard]] std::vector<ValueLocation> module_registers() const;

  Slot constant(std::uint64_t bits);
  Slot special(Special which, unsigned part);
  Slot temporary() { return routine_.slot_count++; }

  /// The flag that instructions with .cc write, and addc, subc and madc read.
  Slot carry();

  /// Notes that the next instruction branches to a label, which may come later.
  void refer_to_label(std::string_view name);

  /// Fills in the targets of branches. Throws an InputError for a label that was never declared.
  void finish();

 private:
  struct Scope {
    std::size_t parent = 0;
    std::map<std::string_view, ptx::Variable> declared{};
    std::map<std::string_view, Symbol> allocated{};
    std::map<std::string_view, std::size_t> labels{};
  };
  struct Reference {
    std::string_view label;
    std::size_t scope;
    std::size_t instruction;
  };

  [[nodiscard]] std::pair<std::size_t, const ptx::Variable*> look_up(std::string_view name) const;
  [[nodiscard]] std::optional<Symbol> find_in_module(std::string_view name) const;
  Symbol allocate(const ptx::Variable& variable);

  Program& program_;
  Routine& routine_;
  Linker& linker_;
  Arch target_;
  std::vector<Scope> scopes_;
  std::size_t current_ = 0;
  std::vector<Reference> references_;
  std::map<std::string_view, std::vector<ptx::Operand>> branch_targets_;
  std::map<std::uint64_t, Slot> constants_;
  std::optional<Slot> carry_;

  /// Each with the symbol of its first register. They take the routine's first slots.
  std::vector<std::pair<const ptx::Variable*, Symbol>> module_registers_;
  Slot module_slots_ = 0;
};

}  // namespace ptxrt::emulator

// What names mean inside one kernel.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/program.hpp"
#include "ptxrt/ptx/body.hpp"

namespace ptxrt::emulator {

/// The addresses of a module's global and constant variables.
using GlobalAddresses = std::map<std::string_view, Address>;

struct Symbol {
  ptx::Space space = ptx::Space::reg;
  std::uint64_t place = 0;  ///< A register's slot, or a variable's address in its space.
  std::size_t size = 0;     ///< Of a register.
};

/// Nested scopes of registers, variables and labels. It lays out the program's memory and slots as
/// names are declared or first used.
class Scopes {
 public:
  Scopes(Program& program, const ptx::Outline& outline, const GlobalAddresses& globals);

  [[nodiscard]] Arch target() const { return target_; }

  void open();
  void close();
  void declare(const ptx::Variable& variable);
  void declare_parameter(const ptx::Variable& parameter);

  /// Puts a label at the next instruction.
  void declare_label(std::string_view name);

  std::optional<Symbol> find(std::string_view name);

  Slot constant(std::uint64_t bits);
  Slot special(Special which, unsigned axis);
  Slot temporary() { return program_.slot_count++; }

  /// The flag that instructions with .cc write, and addc, subc and madc read.
  Slot carry();

  /// A slot that will hold where dynamic shared memory starts, once all static memory is laid out.
  Slot dynamic_shared_start();
  [[nodiscard]] bool is_dynamic_shared(std::string_view name) const;

  /// Notes that the next instruction branches to a label, which may come later.
  void refer_to_label(std::string_view name);

  /// Fills in branch targets and the start of dynamic shared memory. Returns a label that was never
  /// declared, with the instruction that refers to it, if there is one.
  std::optional<std::pair<std::string_view, std::size_t>> finish();

 private:
  struct Scope {
    std::size_t parent = 0;
    std::map<std::string_view, ptx::Variable> declared{};
    std::map<std::string_view, Symbol> placed{};
    std::map<std::string_view, std::size_t> labels{};
  };
  struct Reference {
    std::string_view label;
    std::size_t scope;
    std::size_t instruction;
  };

  [[nodiscard]] std::pair<std::size_t, const ptx::Variable*> look_up(std::string_view name) const;
  Symbol place(const ptx::Variable& variable);

  Program& program_;
  Arch target_;
  const GlobalAddresses& globals_;
  std::vector<Scope> scopes_;  ///< The first is the module's.
  std::size_t current_ = 0;
  std::vector<Reference> references_;
  std::map<std::uint64_t, Slot> constants_;
  std::optional<Slot> dynamic_shared_start_;
  std::optional<Slot> carry_;
};

}  // namespace ptxrt::emulator

// Resolves the module-scope names of a module's PTX files.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>

#include "global_memory.hpp"
#include "program.hpp"
#include "ptxrt/ptx/body.hpp"

namespace ptxrt::emulator {

/// What a driver's log calls the PTX that it was given.
constexpr const char* input_name = "application ptx input";

/// Thrown for valid PTX that the emulator cannot run. Only kernels that use it are refused.
class Unsupported : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Symbol {
  enum class Kind {
    unusable,  ///< A sampler, say, or something that is not in the PTX.
    reg,       ///< `position` is its first slot.
    in_frame,  ///< `position` is its offset in the routine's frame.
    variable,  ///< `position` is its address in its state space; if shared, its number.
    routine,   ///< `position` is its index in Program::routines.
  };

  Kind kind = Kind::unusable;
  ptx::Space space = ptx::Space::generic;
  std::uint64_t position = 0;
  std::size_t size = 0;  ///< A register's size in bytes; for a vector, one element's.
  std::size_t width = 1;
  std::size_t element_bytes = 0;  ///< Of a variable in memory.

  /// The address of a variable or a routine.
  [[nodiscard]] Address address() const {
    return kind == Kind::routine ? routine_window + position * routine_stride : position;
  }
};

inline std::size_t element_bytes_of(const ptx::Variable& variable) {
  return variable.type.size * variable.vector_width;
}

/// Takes room for a variable at the end of `used`, and returns its offset.
std::size_t append(std::size_t& used, const ptx::Variable& variable);

/// A literal's bits as a value of `type`.
std::uint64_t literal_bits(const ptx::Operand& literal, const ptx::Type& type);

/// A module's global and constant variables and its references, which are freed with it.
class Variables {
 public:
  explicit Variables(GlobalMemory& memory) : memory_(memory) {}
  Variables(const Variables&) = delete;
  Variables(Variables&&) = delete;
  Variables& operator=(const Variables&) = delete;
  Variables& operator=(Variables&&) = delete;
  ~Variables();

  Segment add(const ptx::Variable& variable);

  /// Adds a texture or surface reference that is bound to nothing, and returns its handle.
  Address add_reference(std::string_view name, bool is_surface);
  [[nodiscard]] const Segment* find_reference(std::string_view name) const;

  /// The variable with this name; null if there is none.
  [[nodiscard]] const Segment* find(std::string_view name) const;

  [[nodiscard]] std::size_t constant_bytes() const { return constant_bytes_; }

 private:
  GlobalMemory& memory_;
  std::size_t constant_bytes_ = 0;
  std::multimap<std::string, Segment, std::less<>> segments_;
  std::multimap<std::string, Segment, std::less<>> references_;
};

/// Numbers the routines, allocates and initialises the variables, and resolves names across files.
class Linker {
 public:
  Linker(std::span<const ptx::Outline> files, Program& program, Variables& variables);

  [[nodiscard]] std::optional<Symbol> find(std::size_t file, std::string_view name) const;

  /// Allocates a global, constant or shared variable that a routine declares.
  Symbol define(std::size_t file, const ptx::Variable& variable);

  /// The text of each routine of the program; null for those that the driver provides.
  [[nodiscard]] const std::vector<const ptx::Routine*>& definitions() const { return definitions_; }

 private:
  /// A variable that has been allocated, but not yet initialised.
  struct Allocated {
    std::size_t file;
    const ptx::Variable* variable;
    Symbol symbol;
  };

  void add_definitions(std::size_t file, const ptx::Outline& outline, bool weak,
                       std::vector<Allocated>& allocated);
  void add_aliases(std::size_t file, const ptx::Outline& outline);
  Symbol allocate(const ptx::Variable& variable);
  Symbol place(const ptx::Variable& variable);
  Symbol add_routine(Routine routine, const ptx::Routine* definition);
  void add_system_calls(const ptx::Outline& outline);
  void declare(std::size_t file, std::string_view name, ptx::Linkage linkage, const Symbol& symbol);
  [[nodiscard]] bool initialise(std::size_t file, const ptx::Variable& variable,
                                const Symbol& symbol) const;
  [[nodiscard]] std::optional<std::uint64_t> evaluate(std::size_t file, const ptx::Operand& value,
                                                      const ptx::Type& type) const;

  Program& program_;
  Variables& variables_;
  std::vector<const ptx::Routine*> definitions_;
  std::map<Address, Segment> segments_;
  std::map<std::string_view, Symbol> exported_;
  std::vector<std::map<std::string_view, Symbol>> internal_;
};

}  // namespace ptxrt::emulator

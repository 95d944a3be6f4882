// What a PTX file declares, read without understanding its instructions.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxrt/arch.hpp"
#include "ptxrt/diagnostic.hpp"
#include "ptxrt/ptx/declaration.hpp"
#include "ptxrt/signature.hpp"
#include "ptxrt/version.hpp"

namespace ptxrt::ptx {

/// Braces may nest this deep.
constexpr std::size_t max_nesting = 1024;

/// A kernel or a device function; a definition, or only a prototype.
struct Routine {
  std::string_view name{};
  std::size_t line = 0;
  bool is_kernel = false;
  Linkage linkage = Linkage::internal;
  std::vector<Variable> results{};
  std::vector<Variable> parameters{};
  bool parameters_known = true;  ///< False if the list had something that could not be read.
  std::optional<std::array<unsigned, 3>> required_block{};
  std::optional<std::array<unsigned, 3>> max_block{};
  std::optional<std::string_view> body{};  ///< Between the outer braces.
  std::size_t body_line = 0;
};

/// A value, and the line of the directive that gave it.
template <class T>
struct Directive {
  T value{};
  std::size_t line = 0;
};

/// A function or a variable that is used, but that neither the file nor the driver defines.
struct UndefinedSymbol {
  std::string_view name{};
  std::size_t line = 0;  ///< Of its first use.
};

/// Its views point into the text that was parsed.
struct Outline {
  std::optional<Directive<Version>> version{};
  std::optional<Directive<Arch>> target{};
  std::optional<Directive<unsigned>> address_size{};
  std::vector<Routine> routines{};
  std::vector<Variable> variables{};
  std::vector<UndefinedSymbol> undefined{};
  std::map<std::size_t, std::string_view> files{};  ///< From `.file`, by number.
  std::vector<Token> skipped{};  ///< The first token of each statement that was passed over.
};

/// Reads cleaned PTX in one pass. What it does not know it passes over, so it throws an InputError
/// only for a file that is cut short or nested too deeply.
Outline parse_outline(std::string_view text, const std::string& file);

/// The signatures of the kernels that are defined, in the order of the file.
std::vector<Signature> signatures(const Outline& outline);

/// Adds to the diagnostics about `file` the text of their line and, by `.loc`, its origin.
void annotate(std::vector<Diagnostic>& diagnostics, const std::string& file, std::string_view text,
              const Outline& outline);

}  // namespace ptxrt::ptx

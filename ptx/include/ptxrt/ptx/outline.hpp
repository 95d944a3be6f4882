// The top-level declarations of a PTX file, parsed without interpreting its instructions.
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

/// The deepest nesting of braces that the parser accepts.
constexpr std::size_t max_nesting = 1024;

/// A kernel or a device function; a definition, or only a prototype.
struct Routine {
  std::string_view name{};
  std::size_t line = 0;
  bool is_kernel = false;
  Linkage linkage = Linkage::internal;
  std::vector<Variable> results{};  ///< A device function's return parameters.
  std::vector<Variable> parameters{};
  bool parameters_known = true;  ///< False if the parameter list could not be parsed.
  std::optional<std::array<unsigned, 3>> required_block{};  ///< From `.reqntid`.
  std::optional<std::array<unsigned, 3>> max_block{};       ///< From `.maxntid`.
  std::optional<std::string_view> body{};  ///< The text in the outer braces; none for a prototype.
  std::size_t body_line = 0;
  std::optional<std::array<unsigned, 3>> required_cluster{};  ///< From `.reqnctapercluster`.
};

/// The value of a directive such as `.version`, and its line.
template <class T>
struct Directive {
  T value{};
  std::size_t line = 0;
};

/// A function or a variable that is used, but that neither the file nor the driver defines.
struct UndefinedSymbol {
  std::string_view name{};
  std::size_t line = 0;  ///< The line of the symbol's first use.
};

/// The directives and declarations of a PTX file. Its string views point into the parsed text.
struct Outline {
  std::optional<Directive<Version>> version{};
  std::optional<Directive<Arch>> target{};
  std::optional<Directive<unsigned>> address_size{};
  std::vector<Routine> routines{};
  std::vector<Variable> variables{};
  std::vector<UndefinedSymbol> undefined{};
  std::map<std::size_t, std::string_view> files{};  ///< The `.file` directives, by number.
  std::vector<Token> skipped{};  ///< The first token of each unrecognised statement.
  std::map<std::string_view, std::string_view>
      aliases{};  ///< The function that each `.alias` names.
};

/// Parses the output of clean() in one pass. Skips unrecognised statements, and so throws an
/// InputError only for a file that is truncated or nested too deeply.
Outline parse_outline(std::string_view text, const std::string& file);

/// The signatures of the kernels that the file defines, in the file's order.
std::vector<Signature> signatures(const Outline& outline);

/// Fills in `excerpt` and, from `.loc` directives, `origin` for each diagnostic about `file`.
void annotate(std::vector<Diagnostic>& diagnostics, const std::string& file, std::string_view text,
              const Outline& outline);

}  // namespace ptxrt::ptx

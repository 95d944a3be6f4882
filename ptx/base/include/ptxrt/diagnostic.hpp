#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ptxrt {

/// Log text that ptxrt does not understand is kept as a note.
enum class Severity { note, warning, error };

std::string_view to_string(Severity severity);

/// The line of CUDA source from which a line of PTX was compiled.
struct Origin {
  std::string file{};
  std::size_t line = 0;
  bool operator==(const Origin&) const = default;
};

/// An error, a warning or a note about device code, from a compiler, the driver or ptxrt.
struct Diagnostic {
  Severity severity = Severity::error;
  std::string file{};
  std::size_t line = 0;    ///< Counted from 1; 0 if unknown.
  std::size_t column = 0;  ///< Counted from 1; 0 if unknown.
  std::string message{};
  std::string hint{};              ///< How to fix the problem; may be empty.
  std::string excerpt{};           ///< The text of the offending line, if known.
  std::optional<Origin> origin{};  ///< The CUDA source line, if the PTX has line information.
  std::size_t count = 1;  ///< How often the message occurred; `line` is its first occurrence.

  /// The budget of check() that a kernel exceeds, such as "max-registers"; otherwise empty.
  std::string rule{};

  bool operator==(const Diagnostic&) const = default;
};

bool has_errors(std::span<const Diagnostic> diagnostics);

/// Formats the diagnostic as a compiler would, without a final newline. `colour` adds ANSI escapes.
std::string to_string(const Diagnostic& diagnostic, bool colour = false);

std::ostream& operator<<(std::ostream& out, const Diagnostic& diagnostic);

}  // namespace ptxrt

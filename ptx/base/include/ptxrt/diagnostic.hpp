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

/// A line of CUDA source that a line of PTX was compiled from.
struct Origin {
  std::string file{};
  std::size_t line = 0;
  bool operator==(const Origin&) const = default;
};

/// One thing that a compiler, the driver or ptxrt has to say about some code.
struct Diagnostic {
  Severity severity = Severity::error;
  std::string file{};
  std::size_t line = 0;    ///< From 1; 0 where there is none.
  std::size_t column = 0;  ///< Likewise.
  std::string message{};
  std::string hint{};              ///< What to do about it; may be empty.
  std::string excerpt{};           ///< The text of the line, where it is known.
  std::optional<Origin> origin{};  ///< For PTX with line information.
  std::size_t count = 1;           ///< How often it was said; `line` is that of the first time.

  bool operator==(const Diagnostic&) const = default;
};

bool has_errors(std::span<const Diagnostic> diagnostics);

/// The diagnostic as a compiler shows one, on one or more lines, without a final newline.
std::string to_string(const Diagnostic& diagnostic, bool colour = false);

std::ostream& operator<<(std::ostream& out, const Diagnostic& diagnostic);

}  // namespace ptxrt

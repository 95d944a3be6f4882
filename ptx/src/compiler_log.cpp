#include "ptxrt/compiler_log.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "diagnostics/hints.hpp"
#include "ptxrt/names.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt {
namespace {

using support::consume;
using support::contains;
using support::take_until;
using support::trim;

constexpr auto npos = std::string_view::npos;

std::optional<Severity> parse_severity(std::string_view word) {
  word = trim(word.substr(0, word.find('#')));  // "warning #177-D"
  if (word == "error" || word == "fatal" || word.ends_with(" error")) return Severity::error;
  if (word == "warning" || word.ends_with(" warning")) return Severity::warning;
  if (word == "info" || word == "note" || word == "remark") return Severity::note;
  return std::nullopt;
}

/// The text between the first pair of single quotes.
std::string_view quoted(std::string_view text) {
  take_until(text, '\'');
  return take_until(text, '\'');
}

/// "from a.h:3," under a host preprocessor's "In file included from".
bool is_include_chain(std::string_view line) {
  return line.starts_with("from ") && (line.ends_with(',') || line.ends_with(':'));
}

/// Lines that only sum up others, repeat an option or tell the compiler's progress.
bool is_summary(std::string_view message) {
  return contains(message, "detected in the compilation of") ||
         message.starts_with("Ptx assembly aborted") || message.starts_with("Compile time =") ||
         message.starts_with("Compilation terminated") || message == "compilation terminated." ||
         message.starts_with("In file included from ") || is_include_chain(message) ||
         message.starts_with("Overriding maximum register limit") ||
         message.starts_with("Remark: The warnings can be suppressed") ||
         message.starts_with("ERROR NVJITLINK_ERROR_PTX_COMPILE") ||
         contains(message, "LTOIR Container created") || message.starts_with("ERROR 9: finish") ||
         contains(message, " bytes gmem");
}

class LogReader {
 public:
  explicit LogReader(const std::string& ptx_file) : ptx_file_(ptx_file) {}

  CompilerLog read(std::string_view log) {
    rest_ = log;
    while (!rest_.empty()) read_line(trim(take_until(rest_, '\n')));
    for (auto& [name, kernel] : routines_) {
      if (kernel.registers) result_.kernels.push_back(std::move(kernel));
    }
    return std::move(result_);
  }

 private:
  void read_line(std::string_view line) {
    if (line.empty() || is_summary(line) || read_stack_frame(line)) return;
    if (read_front_end(line) || read_tool(line) || read_preprocessor(line)) return;
    add({.severity = Severity::note, .message = std::string(line)});
  }

  /// `k.cu(3): error: identifier "x" is undefined`, then perhaps the source line and a caret.
  bool read_front_end(std::string_view line) {
    const auto close = line.find("): ");
    const auto open = line.rfind('(', close);
    if (close == npos || open == npos) return false;
    const auto number = support::parse_number<std::size_t>(line.substr(open + 1, close - open - 1));
    auto message = line.substr(close + 3);
    const auto severity = parse_severity(take_until(message, ':'));
    if (!number || !severity) return false;

    Diagnostic diagnostic{.severity = *severity,
                          .file = std::string(line.substr(0, open)),
                          .line = *number,
                          .message = std::string(trim(message))};
    read_continuation(diagnostic);
    add(std::move(diagnostic));
    return true;
  }

  /// The indented lines after a front-end message: more of it, the source line with its caret, and
  /// the chain of instantiations.
  void read_continuation(Diagnostic& diagnostic) {
    constexpr std::size_t indent = 2;
    while (rest_.starts_with("  ")) {
      const auto line = take_until(rest_, '\n');
      auto ahead = rest_;
      const auto below = take_until(ahead, '\n');
      if (trim(below) == "^" && below.find('^') >= indent && diagnostic.excerpt.empty()) {
        diagnostic.excerpt = line.substr(indent);
        diagnostic.column = below.find('^') - indent + 1;
        rest_ = ahead;
      } else {
        diagnostic.message.append("; ").append(trim(line));
      }
    }
  }

  /// `k.cu:2:10: fatal error: a.h: No such file or directory`, from the host's preprocessor that
  /// nvcc runs; then perhaps the source line and a caret, each after a bar.
  bool read_preprocessor(std::string_view line) {
    const auto end = line.find(": ");
    if (end == npos) return false;
    std::string_view place = line.substr(0, end);
    auto message = line.substr(end + 2);
    const auto severity = parse_severity(take_until(message, ':'));
    if (!severity) return false;

    Diagnostic diagnostic{.severity = *severity, .message = std::string(trim(message))};
    for (int field = 0; field < 2; ++field) {
      const auto colon = place.rfind(':');
      const auto number = support::parse_number<std::size_t>(place.substr(colon + 1));
      if (colon == npos || !number) break;
      diagnostic.column = std::exchange(diagnostic.line, *number);
      place = place.substr(0, colon);
    }
    diagnostic.file = place;
    while (rest_.starts_with(' ') && contains(rest_.substr(0, 12), " | ")) {
      auto quoted_line = take_until(rest_, '\n');
      const bool is_source = !trim(take_until(quoted_line, '|')).empty();
      if (is_source && diagnostic.excerpt.empty() && consume(quoted_line, " "))
        diagnostic.excerpt = quoted_line;
    }
    add(std::move(diagnostic));
    return true;
  }

  /// Reads a tool's own message, such as `ptxas FILE, line 6; error : ...` or `nvrtc: error: ...`.
  bool read_tool(std::string_view line) {
    Diagnostic diagnostic;
    const bool assembler = consume(line, "ptxas ") || consume(line, "emulator ");
    if (!assembler && !consume(line, "nvrtc: ") && !consume(line, "nvcc "))
      consume(line, "nvlink ");
    if (assembler) diagnostic.file = ptx_file_;
    if (const auto at = line.find(", line "); assembler && at != npos && at < line.find(" : ")) {
      if (const auto file = line.substr(0, at); file != "application ptx input") {
        diagnostic.file = file;
      }
      line.remove_prefix(at + std::string_view(", line ").size());
      diagnostic.line = support::parse_number<std::size_t>(take_until(line, ';')).value_or(0);
    }
    const auto severity = parse_severity(take_until(line, ':'));
    if (!severity) return false;
    line = trim(line);
    if (is_summary(line) || (*severity == Severity::note && read_statistics(line))) return true;
    diagnostic.severity = *severity;
    diagnostic.message = line;
    add(std::move(diagnostic), assembler);
    return true;
  }

  bool read_statistics(std::string_view message) {
    if (consume(message, "Compiling entry function")) {
      kernel_ = function_ = &routine(quoted(message));
    } else if (consume(message, "Function properties for '")) {  // the linker's form
      kernel_ = function_ = &routine(take_until(message, '\''));
    } else if (consume(message, "Function properties for ")) {
      function_ = &routine(message);
    } else if (kernel_ != nullptr &&
               (message.starts_with("Used ") || message.starts_with("used "))) {
      read_usage(message, *kernel_);
    } else {
      return false;
    }
    return true;
  }

  /// `944 bytes stack frame, 2260 bytes spill stores, 2516 bytes spill loads`
  bool read_stack_frame(std::string_view line) {
    if (function_ == nullptr || !contains(line, " bytes stack frame, ")) return false;
    read_fields(line.substr(std::min(line.find_first_of("0123456789"), line.size())), *function_);
    if (kernel_ != nullptr && function_ != kernel_) add_callee(*function_, *kernel_);
    return true;
  }

  /// ptxas lists the functions that a kernel calls right after it. In relocatable code they are
  /// compiled apart instead, and each has a compile time of its own.
  void add_callee(const KernelResources& callee, KernelResources& kernel) const {
    std::string_view ahead = rest_;
    if (contains(take_until(ahead, '\n'), "Compile time") || !kernel.spill_bytes) return;
    kernel.spill_bytes = *kernel.spill_bytes + callee.spill_bytes.value_or(0);
    kernel.spill_load_bytes =
        kernel.spill_load_bytes.value_or(0) + callee.spill_load_bytes.value_or(0);
  }

  /// Reads a "Used N registers" line. Only a kernel's first counts: that is ptxas's, and the
  /// linker's repeat of it includes the shared memory that the system reserves.
  static void read_usage(std::string_view message, KernelResources& kernel) {
    if (kernel.registers) return;
    kernel.shared_bytes = 0;
    kernel.constant_bytes = 0;
    read_fields(message, kernel);
  }

  static void read_fields(std::string_view fields, KernelResources& kernel) {
    while (!fields.empty()) {
      auto field = trim(take_until(fields, ','));
      if (!consume(field, "Used ")) consume(field, "used ");
      const auto value = support::parse_number<std::size_t>(take_until(field, ' '));
      consume(field, "bytes ");
      if (!value) continue;
      if (field == "registers") kernel.registers = value;
      if (field == "barriers") kernel.barriers = value;
      if (field == "smem") kernel.shared_bytes = value;
      if (field == "spill stores") kernel.spill_bytes = value;
      if (field == "spill loads") kernel.spill_load_bytes = value;
      if (contains(field, "stack")) kernel.stack_bytes = value;
      if (field.starts_with("cmem[")) {
        kernel.constant_bytes = kernel.constant_bytes.value_or(0) + *value;
      }
    }
  }

  KernelResources& routine(std::string_view name) {
    KernelResources& entry = routines_[name];
    entry.name = name;
    return entry;
  }

  /// Adds a diagnostic, or counts it as a repeat. With `any_line`, equal messages on different
  /// lines are repeats too, since ptxas gives one for each copy of an unrolled loop.
  void add(Diagnostic diagnostic, bool any_line = false) {
    const auto [known, is_new] = seen_.try_emplace(
        {diagnostic.severity, diagnostic.file, any_line ? 0 : diagnostic.line, diagnostic.message},
        result_.diagnostics.size());
    if (is_new) {
      diagnostic.hint = hint_for(diagnostic.message);
      result_.diagnostics.push_back(std::move(diagnostic));
    } else {
      ++result_.diagnostics[known->second].count;
    }
  }

  const std::string& ptx_file_;
  std::string_view rest_;
  CompilerLog result_;
  std::map<std::string_view, KernelResources> routines_;
  std::map<std::tuple<Severity, std::string, std::size_t, std::string>, std::size_t> seen_;
  KernelResources* kernel_ = nullptr;    ///< The kernel being compiled.
  KernelResources* function_ = nullptr;  ///< The kernel or callee whose stack is reported next.
};

}  // namespace

std::string describe_usage(const KernelResources& resources) {
  std::vector<std::string> parts;
  const auto add_bytes = [&](std::optional<std::size_t> bytes, std::string_view what) {
    if (bytes && *bytes != 0) parts.push_back(support::format("{} B {}", *bytes, what));
  };
  if (resources.registers) parts.push_back(support::count_of(*resources.registers, "register"));
  if (resources.spill_bytes == 0) parts.emplace_back("no spills");
  add_bytes(resources.spill_bytes, "spilled");
  add_bytes(resources.stack_bytes, "stack");
  add_bytes(resources.shared_bytes, "shared");
  add_bytes(resources.constant_bytes, "constant");
  return support::join(parts, ", ") + (resources.estimate ? " (estimate)" : "");
}

std::string to_string(const KernelResources& resources) {
  const std::string usage = describe_usage(resources);
  return std::string(qualified_name(demangle(resources.name))) +
         (usage.empty() ? "" : ": " + usage);
}

CompilerLog parse_compiler_log(std::string_view log, const std::string& ptx_file) {
  return LogReader(ptx_file).read(log);
}

}  // namespace ptxrt

#include "compile/fallback.hpp"

#include <algorithm>

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

Diagnostic first_error(const CompileError& failure) {
  const auto& all = failure.diagnostics();
  const auto first = std::ranges::find(all, Severity::error, &Diagnostic::severity);
  return first != all.end() ? *first : Diagnostic{.message = failure.summary()};
}

/// The header that an error says is missing, if it is one of the host's: a standard or system one.
std::optional<std::string> missing_host_header(const Diagnostic& error) {
  std::string_view rest = error.message;
  if (!support::contains(support::take_until(rest, '"'), "open source file")) return std::nullopt;
  const std::string name(support::take_until(rest, '"'));
  const bool is_standard = name.find_first_of("./") == std::string::npos || name == "omp.h";
  const bool is_hosts =
      is_standard || name.starts_with("sys/") || support::is_file("/usr/include/" + name);
  return is_hosts ? std::optional(name) : std::nullopt;
}

bool is_about_host_code(const Diagnostic& error) {
  return support::contains(error.message, "JIT mode") || missing_host_header(error);
}

}  // namespace

bool nvcc_might_help(const CompileError& nvrtc) {
  return first_error(nvrtc).file != nvrtc.report().name + ".ptx";
}

bool has_host_code(const CompileError& nvrtc) {
  return std::ranges::any_of(nvrtc.diagnostics(), is_about_host_code);
}

Diagnostic fallback_note(const CompileError& nvrtc, const CompilerInfo& nvcc) {
  const Diagnostic error = first_error(nvrtc);
  std::string reason = "NVRTC says: " + error.message.substr(0, error.message.find(';'));
  if (is_about_host_code(error)) reason = "NVRTC takes no host code";
  if (const auto header = missing_host_header(error)) reason = "NVRTC has no <" + *header + ">";
  return {.severity = Severity::note,
          .file = nvrtc.report().name,
          .message = support::format("compiled with {}, since {}", to_string(nvcc), reason)};
}

bool prefers_errors_of(const CompileError& nvcc, const CompileError& nvrtc) {
  const Diagnostic theirs = first_error(nvcc);
  const Diagnostic ours = first_error(nvrtc);
  if (has_host_code(nvrtc)) return true;
  // An error without a line is about an option that only NVRTC knows.
  const bool is_same_place =
      theirs.line == ours.line &&
      std::filesystem::path(theirs.file).filename() == std::filesystem::path(ours.file).filename();
  return theirs.line != 0 && ours.line != 0 && !is_same_place;
}

void throw_if_host_code(const CompileError& nvrtc, const Error& no_nvcc) {
  const auto& all = nvrtc.diagnostics();
  const auto sign = std::ranges::find_if(all, is_about_host_code);
  if (sign == all.end()) return;
  throw Error(ErrorKind::no_compiler,
              support::format("{} has host code, which only nvcc compiles, and {}",
                              nvrtc.report().name, no_nvcc.summary()),
              {*sign});
}

}  // namespace ptxrt::detail

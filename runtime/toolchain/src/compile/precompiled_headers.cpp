#include "compile/precompiled_headers.hpp"

#include <algorithm>
#include <utility>

#include "cache/dependencies.hpp"
#include "support/fork.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {
namespace {

/// "use-pch" from "--use-pch=FILE".
std::string_view option_name(std::string_view flag) {
  flag = support::trim(flag);
  if (!support::consume(flag, "--") && !support::consume(flag, "-")) return {};
  return support::take_until(flag, '=');
}

bool names_pch_file(std::string_view flag) {
  return option_name(flag) == "create-pch" || option_name(flag) == "use-pch";
}

bool is_pch_flag(std::string_view flag) {
  return option_name(flag) == "pch" || names_pch_file(flag);
}

}  // namespace

bool asks_for_pch(const std::vector<std::string>& flags) {
  return std::ranges::any_of(flags, is_pch_flag);
}

std::optional<HeadersRead> headers_safe_to_precompile(const CompileJob& job, const Source& source) {
  const auto& first_use = support::singleton([] { return cache::Checkpoint(); });
  // A named PCH file may hold anything, and a precompiled header would also freeze __has_include.
  if (std::ranges::any_of(job.flags, names_pch_file) || !job.mended_files.empty() ||
      support::contains(job.text, "__has_include")) {
    return std::nullopt;
  }
  HeadersRead read = scanned_headers(job);
  const auto is_toolkits = [&](const auto& file) { return is_in_toolkit(file, job); };
  const auto is_callers = [&](const auto& name) { return source.headers.contains(name); };
  const bool safe = read.complete && std::ranges::all_of(read.files, is_toolkits) &&
                    std::ranges::none_of(read.in_memory, is_callers) &&
                    first_use.record(read.files);
  return safe ? std::optional(std::move(read)) : std::nullopt;
}

Diagnostic remove_pch_flags(CompileJob& job) {
  bool is_file_name = false;
  for (std::string& flag : std::exchange(job.flags, {})) {
    if (std::exchange(is_file_name, names_pch_file(flag) && !support::contains(flag, "=")))
      continue;
    if (!is_pch_flag(flag)) job.flags.push_back(std::move(flag));
  }
  return {.severity = Severity::note,
          .file = job.name,
          .message = "compiled without precompiled headers, which NVRTC would reuse after an edit",
          .hint = "-pch applies to a source that includes only the toolkit's headers"};
}

}  // namespace ptxrt::detail

// The header names in a source's text and in NVRTC's options, found without preprocessing.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrt::detail {

/// A header's name in `#include`, `#include_next`, `__has_include` or `--pre-include`.
struct Mention {
  std::string name{};  ///< Empty if a macro gives it.
  bool quoted = false;
  bool only_asked_for = false;  ///< By `__has_include`.
  bool next = false;            ///< By `#include_next`.
};

/// Includes those in lines that the preprocessor skips.
std::vector<Mention> mentions_in(std::string_view text);

/// Of the --pre-include options. They are looked for as quoted names are, from the working folder.
std::vector<Mention> pre_includes(const std::vector<std::string>& flags);

/// The folders of the -I options.
std::vector<std::filesystem::path> search_path(const std::vector<std::string>& flags);

/// The words of a text's directives, or of the -D options, that look like file names: what a macro
/// in an `#include` line is likely to expand to.
std::vector<std::string> file_names_in_macros(std::string_view text);
std::vector<std::string> file_names_in_macros(const std::vector<std::string>& flags);

}  // namespace ptxrt::detail

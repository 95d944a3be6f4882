// The header names in a source's text and in NVRTC's options, found without preprocessing.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrt::detail {

/// A header's name in `#include`, `#include_next`, `__has_include` or `--pre-include`.
struct IncludeDirective {
  std::string name{};  ///< Empty if a macro gives the name.
  bool quoted = false;
  bool is_has_include = false;   ///< True for `__has_include`, which reads nothing.
  bool is_include_next = false;  ///< True for `#include_next`.
};

/// Every header name in `text`, even in lines that the preprocessor would skip.
std::vector<IncludeDirective> include_directives(std::string_view text);

/// The headers of the --pre-include options. They are searched for as quoted names are, starting
/// from the working folder.
std::vector<IncludeDirective> pre_includes(const std::vector<std::string>& flags);

/// The folders of the -I options.
std::vector<std::filesystem::path> search_path(const std::vector<std::string>& flags);

/// The words of a text's directives, or of the -D options, that look like file names: what a macro
/// in an `#include` line is likely to expand to.
std::vector<std::string> file_names_in_macros(std::string_view text);
std::vector<std::string> file_names_in_macros(const std::vector<std::string>& flags);

}  // namespace ptxrt::detail

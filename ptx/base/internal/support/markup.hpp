#pragma once

#include <string>
#include <string_view>

namespace ptxrt::support {

/// Text for an element or a quoted attribute of HTML or XML. A byte that cannot stand there, such
/// as Latin-1's, reads \xE9.
std::string markup_escaped(std::string_view text);

/// A JSON string, with its quotes. A byte that is not UTF-8 becomes U+FFFD.
std::string json_quoted(std::string_view text);

}  // namespace ptxrt::support

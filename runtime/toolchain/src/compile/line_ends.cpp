#include "compile/line_ends.hpp"

#include "ptxrt/error.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::detail {

std::string with_cr_as_line_end(std::string text) {
  for (auto at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

void refuse_cr_line_ends(const std::filesystem::path& header) {
  const std::string text = support::read_file(header);
  std::string_view rest = text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    if (!support::contains(support::trim(support::take_until(rest, '\n')), "\r")) continue;
    throw InputError(header.string(), number,
                     "a line ends in CR alone, which NVRTC misreads in a header; save the file "
                     "with LF or CRLF line ends");
  }
}

}  // namespace ptxrt::detail

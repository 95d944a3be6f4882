#include "ptxrt/ptx/text.hpp"

#include <algorithm>

#include "ptxrt/error.hpp"
#include "ptxrt/ptx/lexer.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::ptx {
namespace {

using support::contains;
using support::format;

bool is_non_ascii(char c) { return static_cast<unsigned char>(c) >= 0x80; }

void unify_line_ends(std::string& text) {
  if (!contains(text, "\r")) return;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

void require_version(std::string_view text, const std::string& file) {
  const Token first = Lexer(text).next();
  if (first.text == ".version") return;
  if (support::trim(text).empty()) throw InputError(file, 0, "the file is empty");

  const auto start = text.substr(0, 4096);
  if (contains(start, {"\0", 1})) {
    throw InputError(file, 0, "a binary file, but not a cubin or a fatbin");
  }
  if (contains(text, "__global__") || contains(text, "__device__") || contains(start, "#include")) {
    throw InputError(file, 0, "this is CUDA C++, not PTX: compile it first, or name it .cu");
  }
  throw InputError(file, first.line,
                   first.kind == TokenKind::end
                       ? "not PTX: there are only comments, and no .version"
                       : format("not PTX: it must start with .version, but starts with '{}'",
                                support::excerpt(first.text)));
}

[[noreturn]] void fail_at(std::string_view text, std::size_t offset, const std::string& file,
                          std::string_view problem) {
  const auto before = text.substr(0, offset);
  const auto line = 1 + static_cast<std::size_t>(std::ranges::count(before, '\n'));
  throw InputError(file, line, problem, offset - before.rfind('\n'));
}

void replace_non_ascii(std::string& text, const std::string& file) {
  // A plain loop, which the compiler vectorises; most files end here.
  unsigned char all_bits = 0;
  for (const char c : text) all_bits |= static_cast<unsigned char>(c);
  if (all_bits < 0x80) return;

  Lexer lexer(text);
  for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
    if (!is_non_ascii(token.text.front())) continue;
    const auto offset = static_cast<std::size_t>(token.text.data() - text.data());
    fail_at(text, offset, file,
            format("the non-ASCII byte {} stands outside a comment; PTX is plain ASCII",
                   support::excerpt(token.text)));
  }
  std::ranges::replace_if(text, is_non_ascii, '?');
}

}  // namespace

std::string clean(std::string text, const std::string& file) {
  text = support::without_byte_order_mark(std::move(text));
  // NULs come from saving a C string, perhaps with a newline after; \x1A is DOS's end of file.
  const auto content_end = text.find_last_not_of(std::string_view("\0\x1A\r\n \t", 6)) + 1;
  text.resize(
      std::min(text.size(), text.find_first_of(std::string_view("\0\x1A", 2), content_end)));

  const auto nul = text.find('\0');
  unify_line_ends(text);
  require_version(text, file);
  if (nul != std::string::npos) {
    fail_at(text, text.find('\0'), file,
            format("a NUL byte at offset {} would hide the rest of the file from the driver", nul));
  }
  replace_non_ascii(text, file);
  return text;
}

}  // namespace ptxrt::ptx

#include "differential/instructions/form.hpp"

#include <algorithm>
#include <cctype>

#include "ptxrt/ptx/declaration.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// The type modifiers of the last instruction in `code`.
std::vector<std::string> types_in(std::string_view code) {
  auto last = support::trim(code.substr(code.rfind(';') + 1));
  std::vector<std::string> types;
  for (const auto modifier : support::split(support::take_until(last, ' '), '.')) {
    if (ptx::parse_type("." + std::string(modifier))) types.emplace_back(modifier);
  }
  return types;
}

/// Where the register `name` is first mentioned.
std::size_t find_register(std::string_view code, char name) {
  for (auto at = code.find(name, 1); at != std::string_view::npos; at = code.find(name, at + 1)) {
    const bool starts = std::string_view(" !|-").find(code[at - 1]) != std::string_view::npos;
    if (starts && (at + 1 == code.size() || !is_name_character(code[at + 1]))) return at;
  }
  return std::string_view::npos;
}

/// Removes a register's `:type` from the code, and returns it, or else `usual`.
std::string take_type_of(std::string& code, char name, const std::string& usual) {
  const std::size_t colon = find_register(code, name) + 1;
  if (code[colon] != ':') return usual;
  const auto start = code.begin() + static_cast<std::ptrdiff_t>(colon);
  const auto end = std::find_if_not(start + 1, code.end(), is_name_character);
  std::string type(start + 1, end);
  code.erase(start, end);
  return type;
}

Form read_form(std::string code) {
  auto types = types_in(code);
  if (types.empty()) types.emplace_back("b32");  // For pairs of integers.
  Form form;
  form.result = take_type_of(code, 'd', types.at(0));
  for (const char name : {'a', 'b', 'c', 'e'}) {
    if (find_register(code, name) == std::string_view::npos) break;
    form.sources.push_back(take_type_of(code, name, types.back()));
  }
  form.code = std::move(code);
  return form;
}

void expand_line(const std::string& line, std::vector<std::string>& lines) {
  const auto open = line.find('{');
  if (open == std::string::npos) return lines.push_back(line);
  const auto close = line.find('}', open);
  for (auto start = open; start != close;) {
    const auto end = line.find_first_of("|}", start + 1);
    const auto choice = line.substr(start + 1, end - start - 1);
    expand_line(line.substr(0, open) + choice + line.substr(close + 1), lines);
    start = end;
  }
}

}  // namespace

std::vector<std::string> expand_choices(std::string_view patterns) {
  std::vector<std::string> lines;
  for (const auto line : support::split(patterns, '\n')) {
    if (const auto text = support::trim(line); !text.empty()) expand_line(std::string(text), lines);
  }
  return lines;
}

std::vector<Form> expand_forms(std::string_view patterns) {
  std::vector<Form> forms;
  for (const std::string& line : expand_choices(patterns)) forms.push_back(read_form(line));
  return forms;
}

unsigned register_bits(std::string_view type) {
  const std::size_t bytes = ptx::parse_type("." + std::string(type)).value().size;
  return std::max(16U, static_cast<unsigned>(8 * bytes));
}

}  // namespace ptxrt::test

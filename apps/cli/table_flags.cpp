#include "table_flags.hpp"

#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

std::optional<std::size_t> parse_table_count(std::string_view text) {
  return support::parse_number<std::size_t>(text);
}

std::optional<char> parse_decimal_mark(std::string_view text) {
  if (text == "point" || text == ".") return '.';
  if (text == "comma" || text == ",") return ',';
  return std::nullopt;
}

/// The value of a repeatable flag for `path`. FILE=VALUE takes precedence over a plain VALUE.
template <class Value>
std::optional<Value> table_setting(std::string_view flag, const std::vector<std::string>& given,
                                   const std::string& path, std::string_view expected,
                                   std::optional<Value> (*parse)(std::string_view)) {
  std::optional<Value> for_all;
  std::optional<Value> for_path;
  for (const std::string& text : given) {
    const auto refuse = [&](std::string_view problem) {
      throw Error(ErrorKind::usage, support::format("{} is '{}', but {}", flag, text, problem));
    };
    const std::size_t equals = text.rfind('=');
    const bool names_file = equals != std::string::npos;
    const auto value = parse(std::string_view(text).substr(names_file ? equals + 1 : 0));
    if (!value) refuse(support::format("must be {}, alone or after FILE=", expected));

    const std::string file = text.substr(0, equals);
    std::error_code error;
    if (names_file && file != path && !std::filesystem::exists(file, error))
      refuse("there is no such file");
    if (names_file && file != path && !std::filesystem::equivalent(file, path, error)) continue;
    std::optional<Value>& setting = names_file ? for_path : for_all;
    if (setting && setting != value) refuse("was already given another value");
    setting = value;
  }
  return for_path ? for_path : for_all;
}

}  // namespace

void TableFlags::declare(Options& options) {
  options.add({"--header-lines", "[FILE=]N", "Lines above the values in each table, or in FILE"},
              header_lines_);
  options.add({"--index-columns", "[FILE=]N", "Leading columns of a table that label its rows"},
              index_columns_);
  options.add({"--decimal-mark", "[FILE=]point|comma", "The decimal mark of a table"},
              decimal_marks_);
}

void TableFlags::require_unused(std::string_view input_option) const {
  if (header_lines_.empty() && index_columns_.empty() && decimal_marks_.empty()) return;
  throw Error(
      ErrorKind::usage,
      support::format("--header-lines, --index-columns and --decimal-mark are about a file: "
                      "give {}",
                      input_option));
}

matrix::ReadOptions TableFlags::for_file(const std::string& path,
                                         std::string_view how_to_keep_precision) const {
  constexpr std::string_view count = "a number such as 0 or 1";
  return {
      .table = {table_setting("--header-lines", header_lines_, path, count, parse_table_count),
                table_setting("--index-columns", index_columns_, path, count, parse_table_count),
                table_setting("--decimal-mark", decimal_marks_, path, "point or comma",
                              parse_decimal_mark)},
      .how_to_keep_precision = how_to_keep_precision};
}

}  // namespace ptxrt::cli

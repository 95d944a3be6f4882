#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "ptxrt/error.hpp"
#include "ptxrt/version.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

// CLI11 would split an argument such as "[a,b]" into a list. A NUL at its end, which no real
// argument has, hides it from that rule.

void hide_brackets(std::string& argument) {
  if (argument.starts_with('[') && argument.ends_with(']')) argument.push_back('\0');
}

std::string as_given(std::string argument) {
  if (argument.ends_with('\0')) argument.pop_back();
  return argument;
}

class ParserOptions final : public Options {
 public:
  explicit ParserOptions(CLI::App& app) : app_(app) {}

  void flag(const std::string& names, const std::string& help,
            const std::function<void()>& action) override {
    app_.add_flag_callback(names, action, help);
  }

  void add(const Spec& spec, std::string& target) override {
    add_text(spec, [&target, spec](const std::string& value) {
      if (value.empty()) throw Error(ErrorKind::usage, format("{} is empty", spec.names));
      if (!spec.choices.empty() && std::ranges::count(spec.choices, value) == 0) {
        throw Error(ErrorKind::usage, format("{} is '{}', but must be one of {}", spec.names, value,
                                             support::join(spec.choices, ", ")));
      }
      target = value;
    });
  }

  void add(const Spec& spec, std::optional<std::size_t>& target) override {
    add_text(spec, [&target, spec](const std::string& value) {
      target = support::parse_number<std::size_t>(value);
      if (target) return;
      throw Error(ErrorKind::usage,
                  format("{} is '{}', but must be a whole number, 0 or more", spec.names, value));
    });
  }

  void add(const Spec& spec, std::optional<double>& target) override {
    add_text(spec, [&target, spec](const std::string& value) {
      target = support::parse_number<double>(value);
      if (target && *target >= 0) return;
      throw Error(ErrorKind::usage,
                  format("{} is '{}', but must be a number, 0 or more", spec.names, value));
    });
  }

  void add(const Spec& spec, std::vector<std::string>& target) override {
    CLI::Option* option = describe(app_.add_option(spec.names, target, spec.help), spec);
    option->transform(as_given);
    // Otherwise "-I dir file.cu" would take the file for a second folder.
    if (spec.names.starts_with('-')) option->allow_extra_args(false);
  }

 private:
  void add_text(const Spec& spec, const std::function<void(const std::string&)>& store) {
    describe(app_.add_option_function<std::string>(spec.names, store, spec.help), spec)
        ->transform(as_given);
  }

  static CLI::Option* describe(CLI::Option* option, const Spec& spec) {
    return option->required(spec.required)
        ->type_name(spec.choices.empty() ? spec.placeholder : support::join(spec.choices, "|"));
  }

  CLI::App& app_;
};

bool names_a_command(const std::vector<std::string>& arguments) {
  const std::string& first = arguments.front();
  return !first.starts_with('-') || first == "-h" || first == "--help" || first == "--version";
}

/// CLI11 would take --json=1, but main() looks for some flags before they are parsed.
void refuse_values_of_flags(const CLI::App& parser, const std::vector<std::string>& arguments) {
  for (std::string_view value : arguments) {
    if (value == "--") return;
    if (!value.starts_with("--") || !support::contains(value, "=")) continue;
    const std::string name(support::take_until(value, '='));
    const CLI::Option* option = parser.get_option_no_throw(name);
    if (option != nullptr && option->get_expected_max() == 0)
      throw Error(ErrorKind::usage, format("{} takes no value", name));
  }
}

/// Without "--", CLI11 would take the program's options for those of `emulate`.
void refuse_options_after_program(const CLI::App& parser) {
  const auto& order = parser.parse_order();
  const auto is_option = [](const CLI::Option* option) { return option->nonpositional(); };
  if (!std::ranges::is_partitioned(order, is_option))
    throw Error(ErrorKind::usage, "an option follows the program; put -- before the program");
}

}  // namespace

std::function<Status(Output&)> parse_command_line(std::span<const Command> commands,
                                                  std::vector<std::string> arguments) {
  CLI::App app("Loads PTX, shows what the JIT did, and launches kernels with checked arguments.",
               "ptxrt");
  app.set_version_flag("--version", format("ptxrt {}", library_version()));
  app.footer("With no subcommand, ptxrt runs matmul.");
  app.require_subcommand(1);

  std::map<std::string, std::function<Status(Output&)>> work;
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary);
    parser.footer("Example:\n  " + command.example);
    ParserOptions options(parser);
    work[command.name] = command.prepare(options);
    parser.add_flag("--json")->description("Print one JSON object, and nothing else, on stdout");
  }

  if (arguments.size() > 1 && arguments[0] == "--json" && work.contains(arguments[1])) {
    std::swap(arguments[0], arguments[1]);
  }
  if (arguments.empty() || !names_a_command(arguments))
    arguments.insert(arguments.begin(), "matmul");
  const std::string name = arguments.front();
  if (!name.starts_with('-') && !work.contains(name)) {
    throw Error(ErrorKind::usage,
                format("'{}' is not a command; there are {}", name,
                       support::join(commands, ", ", [](const Command& c) { return c.name; })));
  }

  if (work.contains(name)) refuse_values_of_flags(*app.get_subcommand(name), arguments);

  try {
    std::ranges::for_each(arguments, hide_brackets);
    std::ranges::reverse(arguments);  // as CLI11 takes them
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return {};
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::usage, format("{} (see ptxrt {} --help)", error.what(), name));
  }
  if (name == "emulate") refuse_options_after_program(*app.get_subcommand(name));
  return work.at(name);
}

}  // namespace ptxrt::cli

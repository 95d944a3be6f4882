// Holds each release's frozen set to its checksums, and today's command to the release's.
//
// In commands.txt, a line "$ COMMAND" is followed by what was true of its outcome in the release:
// the exit status, the options in a --help, the JSON keys, or else the lines of stdout.
#include <algorithm>
#include <set>
#include <sstream>

#include "apps/cli.hpp"
#include "compatibility/releases.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

/// Whether the value at this JSON path is the same on every machine and with every toolkit.
bool has_fixed_value(std::string_view path) {
  constexpr auto endings = std::to_array<std::string_view>({".actual",
                                                            ".class",
                                                            ".constant",
                                                            ".correct",
                                                            ".correctq",
                                                            ".demangled",
                                                            ".dtype",
                                                            ".emulated",
                                                            ".expected",
                                                            ".failed_pivot",
                                                            ".k",
                                                            ".kind",
                                                            ".m",
                                                            ".n",
                                                            ".ok",
                                                            ".row",
                                                            ".selected_by",
                                                            ".session_id",
                                                            ".severity",
                                                            ".size",
                                                            ".status",
                                                            ".type",
                                                            ".values[]",
                                                            "phases[].name",
                                                            "versions[].name"});
  return std::ranges::any_of(endings, [&](std::string_view end) { return path.ends_with(end); });
}

/// Adds a line for each leaf: "PATH = VALUE", or "PATH: TYPE" if the value may vary, or "PATH" for
/// null. `every_form` also adds the weaker forms, which a later release must satisfy too.
void add_json_facts(const nlohmann::json& json, const std::string& path, bool every_form,
                    std::set<std::string>& facts) {
  if (every_form || json.is_null()) facts.insert(path);
  if (json.is_null()) return;
  const bool is_fixed = json.is_primitive() && has_fixed_value(path);
  if (is_fixed) facts.insert(path + " = " + json.dump());
  // Which parameters a winner has depends on which kernel was the fastest.
  const bool is_leaf = json.is_primitive() || path.ends_with("winner.variant");
  if (every_form || json.empty() || (is_leaf && !is_fixed))
    facts.insert(path + ": " + json.type_name());
  if (is_leaf) return;
  for (const auto& item : json.items()) {
    add_json_facts(item.value(), path + (json.is_array() ? "[]" : "." + item.key()), every_form,
                   facts);
  }
}

std::set<std::string> facts_of(const std::string& command, const Outcome& outcome,
                               bool every_form) {
  std::set<std::string> facts{"exit " + std::to_string(outcome.status)};
  std::istringstream out(outcome.out);
  for (nlohmann::json json; (out >> std::ws).peek() == '{';) {
    out >> json;
    add_json_facts(json, "", every_form, facts);
  }
  for (std::string line; std::getline(out, line);) {
    std::string_view rest = support::trim(line);
    if (!command.ends_with("--help")) {
      facts.insert("prints " + line);
    } else if (rest.starts_with('-')) {
      for (const auto name : support::split(support::take_until(rest, ' '), ','))
        facts.insert("option " + std::string(name));
    }
  }
  return facts;
}

TEST(Releases, TheCommandKeepsItsOptionsKeysAndStatuses) {
  const auto to_record = support::environment("PTXRT_RECORD_RELEASE");
  for (const auto& set : released_sets()) {
    const bool is_recording = to_record == set.filename().string();
    const Shell shell;
    std::filesystem::copy(set / "inputs", shell.path(), std::filesystem::copy_options::recursive);
    std::istringstream transcript(support::read_file(set / "commands.txt"));
    std::string command;
    std::string recording;
    Outcome outcome{};
    std::set<std::string> facts;
    for (std::string line; std::getline(transcript, line);) {
      if (line.starts_with("$ ")) {
        command = line.substr(2);
        outcome = shell.run(command);
        facts = facts_of(command, outcome, !is_recording);
        recording += line + "\n" + support::join(facts, "\n") + "\n";
      } else if (!is_recording) {
        EXPECT_TRUE(facts.contains(line))
            << set.filename() << ": " << command << "\nno longer has " << line << "\n"
            << outcome.err;
      }
    }
    EXPECT_FALSE(command.empty()) << set;
    if (is_recording) support::write_file(set / "commands.txt", recording);
  }
}

TEST(Releases, NoFrozenFileHasChanged) {
  for (const auto& set : released_sets()) {
    const Outcome outcome =
        Shell().run("cd '" + set.string() + "' && find . -type f ! -name SHA256SUMS | " +
                    "LC_ALL=C sort | xargs sha256sum | diff SHA256SUMS -");
    EXPECT_EQ(outcome.status, 0) << set << " is frozen: change the library instead\n" << outcome;
  }
}

}  // namespace
}  // namespace ptxrt::test

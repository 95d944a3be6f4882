#include "check_reports.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>

#include "json.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/markup.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

struct SarifRule {
  std::string_view id;
  std::string_view description;
};

constexpr auto sarif_rules = std::to_array<SarifRule>({
    {"load", "The code must compile, and load on the GPU and the driver."},
    {"cannot-tell", "The code must be readable, and the toolkit able to judge it."},
    {"max-registers", "A kernel must stay within its budget of registers."},
    {"no-spills", "A kernel must not spill registers."},
    {"max-stack", "A kernel must stay within its budget of stack."},
    {"max-shared", "A kernel must stay within its budget of shared memory."},
    {"min-occupancy", "A kernel must reach the least occupancy."},
});

bool is_undecided(const Verdict& verdict) {
  return verdict.status != Status::yes && verdict.status != Status::no;
}

/// A file below the working folder is relative, which is how code hosts find it in a repository.
std::string uri_of(const std::filesystem::path& file) {
  const auto whole = std::filesystem::absolute(file).lexically_normal();
  const auto relative = whole.lexically_relative(std::filesystem::current_path());
  const bool is_below = !relative.empty() && *relative.begin() != "..";
  std::string uri = is_below ? "" : "file://";
  for (const char c : (is_below ? relative : whole).string()) {
    const bool is_plain =
        support::is_identifier(std::string("_") + c) || support::contains("-./~", {&c, 1});
    uri += is_plain ? std::string(1, c) : format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

/// SARIF reads "{0}" as a placeholder, and "[a](b)" as a link.
std::string sarif_text(std::string text) {
  using support::replaced;
  return replaced(replaced(replaced(std::move(text), "{", "{{"), "}", "}}"), "](", "] (");
}

/// The source line if it is known, else the diagnostic's own line, else the file that was checked.
Json sarif_location(const Diagnostic& diagnostic, const std::string& checked) {
  Origin place{checked, 0};
  if (diagnostic.origin) {
    place = *diagnostic.origin;
  } else if (diagnostic.line != 0 && support::is_file(diagnostic.file)) {
    place = {diagnostic.file, diagnostic.line};
  }
  Json location;
  location["artifactLocation"]["uri"] = uri_of(place.file);
  if (place.line != 0) location["region"]["startLine"] = place.line;
  return {{"physicalLocation", std::move(location)}};
}

Json sarif_result(const Verdict& verdict, const Diagnostic& diagnostic) {
  std::string text = verdict.arch ? format("On {}: ", to_string(*verdict.arch)) : "";
  text += diagnostic.message;
  if (!diagnostic.hint.empty()) text += format(" (hint: {})", diagnostic.hint);
  Json result;
  result["ruleId"] =
      diagnostic.rule.empty() ? (is_undecided(verdict) ? "cannot-tell" : "load") : diagnostic.rule;
  result["level"] = to_string(diagnostic.severity);
  result["message"]["text"] = sarif_text(std::move(text));
  result["locations"].push_back(sarif_location(diagnostic, verdict.file));
  return result;
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&now, &parts))};
}

std::string junit_case(const Verdict& verdict) {
  using support::markup_escaped;
  std::string xml =
      format(R"(  <testcase classname="{}" name="{}" time="{:.3f}")", markup_escaped(verdict.file),
             verdict.arch ? to_string(*verdict.arch) : "check", verdict.seconds);
  if (verdict.status == Status::yes) return xml + "/>\n";
  const auto details = support::join(verdict.diagnostics, "\n", [](const Diagnostic& diagnostic) {
    return to_string(diagnostic);
  });
  return xml + format(">\n    <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n  </testcase>\n",
                      is_undecided(verdict) ? "error" : "failure",
                      is_undecided(verdict) ? "cannot tell" : "no", markup_escaped(verdict.summary),
                      markup_escaped(details));
}

}  // namespace

std::string to_sarif(const std::vector<Verdict>& verdicts) {
  Json run;
  Json& tool = run["tool"]["driver"];
  tool["name"] = "ptxrt";
  tool["version"] = library_version();
  for (const auto& [id, description] : sarif_rules) {
    Json& rule = tool["rules"].emplace_back();
    rule["id"] = id;
    rule["shortDescription"]["text"] = description;
  }
  run["invocations"][0]["executionSuccessful"] = std::ranges::none_of(verdicts, is_undecided);
  run["results"] = Json::array();
  for (const Verdict& verdict : verdicts) {
    for (const Diagnostic& diagnostic : verdict.diagnostics) {
      if (diagnostic.severity != Severity::note)
        run["results"].push_back(sarif_result(verdict, diagnostic));
    }
  }
  Json log;
  log["$schema"] =
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
  log["version"] = "2.1.0";
  log["runs"].push_back(std::move(run));
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string to_junit(const std::vector<Verdict>& verdicts) {
  double seconds = 0;
  for (const Verdict& verdict : verdicts) seconds += verdict.seconds;
  // Ant's schema, the strictest, requires each of these attributes and elements.
  return format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"ptxrt check\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"0\" "
      "time=\"{:.3f}\" timestamp=\"{}\" hostname=\"localhost\">\n"
      "  <properties/>\n{}  <system-out/>\n  <system-err/>\n</testsuite>\n",
      verdicts.size(), std::ranges::count(verdicts, Status::no, &Verdict::status),
      std::ranges::count_if(verdicts, is_undecided), seconds, utc_now(),
      support::join(verdicts, "", junit_case));
}

}  // namespace ptxrt::cli

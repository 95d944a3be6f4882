// The ptxrt command: runs one subcommand, and turns its outcome into output and an exit status.
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "command_line.hpp"
#include "interrupt.hpp"
#include "job.hpp"
#include "json.hpp"
#include "support/files.hpp"

namespace ptxrt::cli {
namespace {

bool shows_colour(int stream) {
  return isatty(stream) != 0 && !support::environment("NO_COLOR") &&
         support::environment("TERM") != "dumb";
}

Status report(const Error& error, Json& json) {
  std::cout.flush();
  std::cerr << "ptxrt: " << error.summary() << '\n';
  for (const auto& diagnostic : error.diagnostics()) {
    std::cerr << to_string(diagnostic, shows_colour(STDERR_FILENO)) << '\n';
  }
  json["error"] = to_json(error);
  if (!error.diagnostics().empty() || json.contains("ok"))
    json["diagnostics"] = json["error"]["diagnostics"];
  return status_for(error.kind());
}

Status run(const std::vector<std::string>& arguments) {
  const std::vector<std::string> options(arguments.begin(), std::ranges::find(arguments, "--"));
  const auto job = join_job(options);
  // --json is looked for before parsing, so that a usage error is printed as JSON too.
  const bool as_json = std::ranges::count(options, "--json") != 0;
  std::ostream nowhere(nullptr);
  Json json = Json::object();
  Output output{as_json ? nowhere : std::cout, json, shows_colour(STDOUT_FILENO)};

  Status status = Status::yes;
  try {
    const std::vector commands{devices_command(), matmul_command(),  cholesky_command(),
                               inspect_command(), check_command(),   diff_command(),
                               extract_command(), compile_command(), link_command(),
                               bind_command(),    run_command(),     emulate_command(),
                               tune_command(),    cache_command()};
    std::function<Status(Output&)> work;
    on_every_rank([&] { work = parse_command_line(commands, arguments); });
    if (!work) return Status::yes;
    status = work(output);
  } catch (const Error& error) {
    status = report(error, json);
  } catch (const std::bad_alloc&) {
    status = report(host_out_of_memory(), json);
  }

  spell_out_non_finite(json);
  if (as_json) print(json, std::cout);
  if (!std::cout.flush()) return report(InputError("stdout", 0, "cannot write"), json);
  return status;
}

}  // namespace
}  // namespace ptxrt::cli

int main(int count, char** arguments) {
  try {
    ptxrt::cli::clean_up_when_interrupted();
    ptxrt::support::show_activities();
    return static_cast<int>(ptxrt::cli::run({arguments + 1, arguments + count}));
  } catch (const std::exception& error) {
    std::cerr << "ptxrt: " << error.what() << '\n';
    return static_cast<int>(ptxrt::cli::Status::unavailable);
  }
}

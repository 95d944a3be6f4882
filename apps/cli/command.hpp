// The interface of a subcommand. Only command_line.cpp includes CLI11, whose header is slow to
// compile.
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "ptxrt/error.hpp"

namespace ptxrt::cli {

using Json = nlohmann::ordered_json;

/// The process's exit status. `emulate` passes on any that its program gives.
enum class Status {
  yes = 0,
  no = 1,  ///< The work was done, and the answer is no.
  bad_input = 2,
  unavailable = 3,  ///< No usable device or compiler.
};

inline Status status_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::compile:
    case ErrorKind::load:
    case ErrorKind::fault:
      return Status::no;
    case ErrorKind::usage:
    case ErrorKind::input:
    case ErrorKind::not_found:
    case ErrorKind::launch:
      return Status::bad_input;
    default:
      return Status::unavailable;
  }
}

inline Error host_out_of_memory() {
  return {ErrorKind::out_of_memory, "the host is out of memory"};
}

/// A command's output. The command writes both text and JSON, and main() prints one of them.
struct Output {
  std::ostream& text;
  Json& json;  ///< Filled in step by step, so that a failure still shows the known keys.
  bool colour;
};

/// Declares a subcommand's options. Names are as in "-o,--output"; one without a dash is
/// positional.
class Options {
 public:
  Options() = default;
  Options(const Options&) = delete;
  Options(Options&&) = delete;
  Options& operator=(const Options&) = delete;
  Options& operator=(Options&&) = delete;
  virtual ~Options() = default;

  struct Spec {
    std::string names;
    std::string placeholder;
    std::string help;
    bool required = false;
    std::vector<std::string> choices{};
  };

  virtual void flag(const std::string& names, const std::string& help,
                    const std::function<void()>& action) = 0;
  void flag(const std::string& names, const std::string& help, bool& target) {
    flag(names, help, [&target] { target = true; });
  }

  virtual void add(const Spec& spec, std::string& target) = 0;
  virtual void add(const Spec& spec, std::optional<std::size_t>& target) = 0;
  virtual void add(const Spec& spec, std::optional<double>& target) = 0;

  /// An option that may be repeated, or all remaining positional arguments.
  virtual void add(const Spec& spec, std::vector<std::string>& target) = 0;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;

  /// Declares the options, and returns the function to run once they are parsed.
  std::function<Status(Output&)> (*prepare)(Options& options);
};

/// Adapts a type with `void declare(Options&)` and `Status run(Output&)`.
template <class Implementation>
std::function<Status(Output&)> prepare(Options& options) {
  auto command = std::make_shared<Implementation>();
  command->declare(options);
  return [command](Output& output) { return command->run(output); };
}

Command devices_command();
Command matmul_command();
Command cholesky_command();
Command inspect_command();
Command check_command();
Command diff_command();
Command extract_command();
Command compile_command();
Command link_command();
Command bind_command();
Command run_command();
Command emulate_command();
Command tune_command();
Command cache_command();

}  // namespace ptxrt::cli

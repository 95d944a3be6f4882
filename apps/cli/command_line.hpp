#pragma once

#include <span>

#include "command.hpp"

namespace ptxrt::cli {

/// Parses the arguments, and returns the function that runs the chosen subcommand, by default
/// `matmul`. The function is empty if help or the version was printed instead. Throws an Error for
/// bad usage.
std::function<Status(Output&)> parse_command_line(std::span<const Command> commands,
                                                  std::vector<std::string> arguments);

}  // namespace ptxrt::cli

#pragma once

#include <span>

#include "command.hpp"

namespace ptxrt::cli {

/// Parses the arguments, and returns the chosen command's work; nothing if help or the version has
/// been printed instead. Without a subcommand, that is `matmul`. Throws an Error for bad usage.
std::function<Status(Output&)> parse_command_line(std::span<const Command> commands,
                                                  std::vector<std::string> arguments);

}  // namespace ptxrt::cli

// Running a program, such as ptxas.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/memory_file.hpp"

namespace ptxrt::support {

/// Runs a program to its end, with no shell between, and returns all that it printed. The program
/// can open each of `files` by its path(), and is killed if this process ends first. A
/// `temporary_folder` replaces its TMPDIR. Throws an Error of kind no_compiler if it does not
/// start, or dies of a signal.
std::string run_program(const std::filesystem::path& program, std::vector<std::string> arguments,
                        const std::vector<const MemoryFile*>& files = {},
                        const std::filesystem::path& temporary_folder = {});

}  // namespace ptxrt::support

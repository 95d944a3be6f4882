#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ptxrt::cli {

/// Throws if an output is named "-", or would replace another output or one of the `kept` files. An
/// empty name stands for an option that was not given, and is skipped.
void check_output_names(const std::vector<std::string>& outputs,
                        const std::vector<std::string>& kept = {});

/// Throws if an output would replace one of the `headers` that a source includes.
void check_outputs_against_headers(const std::vector<std::string>& outputs,
                                   const std::vector<std::filesystem::path>& headers);

}  // namespace ptxrt::cli

#pragma once

#include <string>
#include <vector>

namespace ptxrt::cli {

/// Throws if an output is named "-", or would replace another output or one of the files to be
/// `kept`. Empty names are those of options that were not given.
void check_output_names(const std::vector<std::string>& outputs,
                        const std::vector<std::string>& kept = {});

}  // namespace ptxrt::cli

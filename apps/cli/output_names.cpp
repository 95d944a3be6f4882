#include "output_names.hpp"

#include <filesystem>

#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

/// Devices and pipes are never replaced.
bool would_replace(const std::filesystem::path& output, const std::filesystem::path& other) {
  std::error_code error;
  if (output.empty() || other.empty() || is_other(status(output, error))) return false;
  const auto place = weakly_canonical(absolute(output), error);
  return !error && place == weakly_canonical(absolute(other), error);
}

}  // namespace

void check_output_names(const std::vector<std::string>& outputs,
                        const std::vector<std::string>& kept) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string& output = outputs[i];
    if (output == "-") throw Error(ErrorKind::usage, "this output needs a file's name, not -");
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (would_replace(output, outputs[earlier]))
        throw Error(ErrorKind::usage, support::format("two outputs both name {}", output));
    }
    for (const std::string& input : kept) {
      if (would_replace(output, input))
        throw Error(ErrorKind::usage,
                    support::format("an output would replace the input {}", input));
    }
  }
}

}  // namespace ptxrt::cli

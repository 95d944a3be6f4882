#include "output_names.hpp"

#include "ptxrt/error.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

/// Whether both paths lead to the same file, now or once it is created. A device or a pipe is never
/// replaced.
bool would_replace(const std::filesystem::path& output, const std::filesystem::path& other) {
  std::error_code error;
  if (output.empty() || other.empty() || is_other(status(output, error))) return false;
  if (equivalent(output, other, error)) return true;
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

void check_outputs_against_headers(const std::vector<std::string>& outputs,
                                   const std::vector<std::filesystem::path>& headers) {
  for (const std::string& output : outputs) {
    for (const auto& header : headers) {
      std::error_code missing;
      if (!equivalent(output, header, missing)) continue;
      throw Error(ErrorKind::usage,
                  support::format("the output {} would replace {}, which the source includes",
                                  output, header.string()));
    }
  }
}

}  // namespace ptxrt::cli

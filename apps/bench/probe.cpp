#include "probe.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>

#include "ptxrt/error.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::bench {

std::vector<double> run_probe(std::string_view name, std::string_view mode,
                              const std::filesystem::path& folder) {
  setenv("PTXRT_BENCH_FOLDER", folder.c_str(), 1);
  const auto command =
      support::format("exec /proc/{}/exe {} {} {}", getpid(), probe_flag, name, mode);
  std::FILE* child = popen(command.c_str(), "r");
  std::array<char, 256> line{};
  const bool printed = child != nullptr && std::fgets(line.data(), line.size(), child) != nullptr;
  if (child == nullptr || pclose(child) != 0 || !printed)
    throw Error(ErrorKind::driver,
                support::format("the process that measures {} has failed", name));

  std::vector<double> numbers;
  for (const auto word : support::split(support::trim(line.data()), ' '))
    numbers.push_back(support::parse_number<double>(word).value());
  return numbers;
}

std::filesystem::path probe_folder() { return support::environment("PTXRT_BENCH_FOLDER").value(); }

}  // namespace ptxrt::bench

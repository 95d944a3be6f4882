// Reading matrix files from the page cache, beside the plainest code that gets the same numbers.
// Needs no GPU.
#include "matrix/files.hpp"

#include <cmath>
#include <cstring>

#include "bench.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::bench {
namespace {

struct FileCase {
  const char* extension;
  std::size_t order;
  int decimals;  ///< Negative for every digit of a double.
  int header_lines;
};

constexpr auto file_cases = std::to_array<FileCase>({
    {"raw", 1024, -1, 1},
    {"csv", 1024, -1, 0},
    {"mtx", 1024, -1, 2},
    {"raw", 1024, 2, 1},
    {"csv", 1024, 6, 0},
    {"csv", 1024, 0, 0},
    {"raw", 3328, -1, 1},
    {"csv", 3328, 6, 0},
});

void write_case(const FileCase& file, const std::filesystem::path& path) {
  auto values = matrix::random_matrix<double>(file.order, file.order, 1);
  if (file.decimals >= 0) {
    const double scale = std::pow(10.0, file.decimals);
    for (double& value : values.values) value = std::round(9 * value * scale) / scale;
  }
  matrix::MatrixWriter(path).write(values);
}

/// Checks nothing, and knows that one character stands between the numbers.
std::vector<double> read_with_strtod(const std::filesystem::path& path, int header_lines) {
  std::string text = support::read_file(path);
  char* at = text.data();
  for (int i = 0; i < header_lines; ++i) at = std::strchr(at, '\n') + 1;
  std::vector<double> values;
  for (; *at != '\0'; ++at) values.push_back(std::strtod(at, &at));
  return values;
}

}  // namespace

void files_suite(const Report& report) {
  for (const FileCase& file : file_cases) {
    const support::TemporaryFolder folder;
    const auto path = folder / support::format("m.{}", file.extension);
    write_case(file, path);
    const auto time_of = [&](auto read) {
      return [&file, read] {
        const support::Stopwatch stopwatch;
        if (read().size() != file.order * file.order) throw std::logic_error("values were missed");
        return stopwatch.elapsed_ms();
      };
    };
    const Medians times =
        interleave(5, time_of([&] { return matrix::read_matrix<double>(path).values; }),
                   time_of([&] { return read_with_strtod(path, file.header_lines); }), 1);
    const double megabytes = static_cast<double>(std::filesystem::file_size(path)) / 1e6;
    report({.name = support::format("read {0} {1}x{1}", file.extension, file.order),
            .peer = "strtod",
            .ours_ms = times.ours_ms,
            .peer_ms = times.peer_ms,
            .labels = {{"decimals", file.decimals < 0 ? "all" : std::to_string(file.decimals)}},
            .figures = {{"megabytes", megabytes},
                        {"megabytes_per_second", megabytes * 1000 / times.ours_ms}}});
  }
}

}  // namespace ptxrt::bench

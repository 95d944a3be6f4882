// From source text to a launchable kernel, in a new process that has made its context: with a warm
// disk cache, beside the same call with none.
#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "bench.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace ptxrt::bench {
namespace {

namespace fs = std::filesystem;
using support::format;

constexpr std::string_view scale_kernel = R"(
template <class T> __global__ void scale(T* x, T factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= factor;
})";

struct Probe {
  double ms = 0;
  std::size_t headers = 0;
  bool opened_nvrtc = false;
};

Probe probe_in_new_process(const fs::path& folder, std::string_view cache) {
  setenv("PTXRT_BENCH_FOLDER", folder.c_str(), 1);
  const auto command = format("exec /proc/{}/exe {} {}", getpid(), warm_load_probe_flag, cache);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> child(popen(command.c_str(), "r"), pclose);
  std::array<char, 256> line{};
  if (!child || std::fgets(line.data(), line.size(), child.get()) == nullptr) {
    throw Error(ErrorKind::driver, "the process that measures a load has failed");
  }
  const auto words = support::split(support::trim(line.data()), ' ');
  return {support::parse_number<double>(words.at(0)).value(),
          support::parse_number<std::size_t>(words.at(1)).value(), words.at(2) == "1"};
}

std::string include_own_headers(const fs::path& folder, int count) {
  std::string lines;
  for (int i = 0; i < count; ++i) {
    support::write_file(folder / format("part{}.cuh", i),
                        format("constexpr int part{0} = {0};\n", i));
    lines += format("#include \"part{}.cuh\"\n", i);
  }
  return lines;
}

}  // namespace

void warm_load_probe(std::string_view cache) {
  const fs::path folder = support::environment("PTXRT_BENCH_FOLDER").value();
  setenv("PTXRT_CACHE_DIR", (folder / "cache").c_str(), 1);
  setenv("PTXRT_CACHE", std::string(cache).c_str(), 1);
  const Source source = Source::read(folder / "scale.cu");
  const Context context = gpu();

  const support::Stopwatch stopwatch;
  const Module module = context.load(source, {.names = {"scale<float>"}});
  const Function kernel = module.function("scale<float>");
  const double ms = stopwatch.elapsed_ms();

  const auto x = context.upload(std::array{2.0F});
  kernel.launch({}, x, 3.0F, 1);
  if (x.download().front() != 6) throw std::logic_error("the loaded kernel is wrong");
  const bool opened_nvrtc = support::contains(support::read_file("/proc/self/maps"), "libnvrtc");
  std::cout << ms << ' ' << module.report().compilation.value().headers.size() << ' '
            << opened_nvrtc << '\n';
}

void warm_load_suite(const Report& report) {
  static_cast<void>(gpu());
  for (const std::string_view headers : {"none", "own", "libcu++"}) {
    const support::TemporaryFolder folder;
    std::string text = headers == "own" ? include_own_headers(folder.path(), 300) : "";
    if (headers == "libcu++") text = "#include <cuda/std/array>\n#include <cuda/std/complex>\n";
    support::write_file(folder / "scale.cu", text.append(scale_kernel));

    Probe warm;
    const Medians times = interleave(
        5, [&] { return (warm = probe_in_new_process(folder.path(), "on")).ms; },
        [&] { return probe_in_new_process(folder.path(), "off").ms; }, 1);
    report({.name = "warm-load",
            .peer = "NVRTC",
            .ours_ms = times.ours_ms,
            .peer_ms = times.peer_ms,
            .labels = {{"includes", std::string(headers)}},
            .figures = {{"headers", static_cast<double>(warm.headers)},
                        {"opened_nvrtc", warm.opened_nvrtc ? 1 : 0}}});
  }
}

}  // namespace ptxrt::bench

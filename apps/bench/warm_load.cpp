// From source text to a launchable kernel, in a new process that has made its context: with a warm
// disk cache, beside the same call with none.
#include <iostream>

#include "bench.hpp"
#include "probe.hpp"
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

void warm_load_probe(std::string_view mode) {
  const fs::path folder = probe_folder();
  setenv("PTXRT_CACHE_DIR", (folder / "cache").c_str(), 1);
  setenv("PTXRT_CACHE", std::string(mode).c_str(), 1);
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

    std::vector<double> warm;
    const Medians times = interleave(
        5, [&] { return (warm = run_probe("warm-load", "on", folder.path())).at(0); },
        [&] { return run_probe("warm-load", "off", folder.path()).at(0); }, 1);
    report({.name = "warm-load",
            .peer = "NVRTC",
            .ours_ms = times.ours_ms,
            .peer_ms = times.peer_ms,
            .labels = {{"includes", std::string(headers)}},
            .figures = {{"headers", warm.at(1)}, {"opened_nvrtc", warm.at(2)}}});
  }
}

}  // namespace ptxrt::bench

// Reading signatures from PTX text, beside the plainest pass over the same bytes. Needs no GPU.
#include <numeric>

#include "bench.hpp"
#include "support/format.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace ptxrt::bench {
namespace {

constexpr const char* typical_kernel = R"(
  __global__ void stencil000000(const float* in, float* out, size_t width, int radius, float weight) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int d = -radius; d <= radius; ++d) sum += expf(weight * d) * in[i + d * width];
    out[i] = sum;
  })";

/// Real compiler output, repeated under new names.
std::string ptx_of_size(std::size_t bytes, std::size_t& kernels) {
  std::string text(compile({.text = typical_kernel}).image.content());
  const std::string kernel = text.substr(text.find(".visible .entry"));
  for (kernels = 1; text.size() < bytes; ++kernels) {
    text += support::replaced(kernel, "stencil000000", support::format("stencil{:06}", kernels));
  }
  return text;
}

}  // namespace

void signatures_suite(const Report& report) {
  for (const std::size_t megabytes : {5, 50}) {
    std::size_t kernels = 0;
    const std::string text = ptx_of_size(megabytes * 1'000'000, kernels);
    const auto read = [&] {
      const support::Stopwatch stopwatch;
      const Image image = Image::from_string(text);
      if (image.kernels().size() != kernels) throw std::logic_error("kernels were missed");
      return stopwatch.elapsed_ms();
    };
    const auto hash = [&] {
      const support::Stopwatch stopwatch;
      const volatile auto digest = std::accumulate(
          text.begin(), text.end(), std::uint64_t{0xCBF29CE484222325},
          [](std::uint64_t sum, unsigned char byte) { return (sum ^ byte) * 0x100000001B3; });
      static_cast<void>(digest);
      return stopwatch.elapsed_ms();
    };
    const Medians times = interleave(5, read, hash);
    report({.name = support::format("signatures {} MB", megabytes),
            .peer = "FNV-1a",
            .ours_ms = times.ours_ms,
            .peer_ms = times.peer_ms,
            .figures = {{"kernels", static_cast<double>(kernels)},
                        {"megabytes_per_second",
                         static_cast<double>(text.size()) / 1000 / times.ours_ms}}});
  }
}

}  // namespace ptxrt::bench

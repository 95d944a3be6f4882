#line 20 "0.1.0/README.md"
#include <ptxrt/ptxrt.hpp>
#line 22 "0.1.0/README.md"
#include <iostream>
#line 23 "0.1.0/README.md"
#include <vector>
#line 8 "0.1.0/docs/cholesky.md"
#include <ptxrt/kernels/cholesky.hpp>
#line 37 "0.1.0/docs/getting-started.md"
#include <ptxrt/ptxrt.hpp>
#line 39 "0.1.0/docs/getting-started.md"
#include <iostream>
#line 40 "0.1.0/docs/getting-started.md"
#include <vector>
#line 9 "0.1.0/docs/matmul.md"
#include <ptxrt/kernels/matmul.hpp>
#line 12 "0.1.0/docs/shipping.md"
#include "scale_kernels.hpp"
namespace block_1 {
#line 20 "0.1.0/README.md"





int main() {
  ptxrt::Context gpu;  // device 0, or the one that PTXRT_DEVICE names
  auto module = gpu.load(ptxrt::Image::read("saxpy.ptx"), {.threads_per_block = 256});
  std::cout << module.report() << '\n';  // JIT time, log, registers

  auto x = gpu.upload(std::vector<float>(1000, 1.0F));
  auto y = gpu.upload(std::vector<float>(1000, 2.0F));
  module.function("saxpy").launch({.grid = 4, .block = 256}, 1000, 3.0F, x, y);
  std::cout << y.download()[0] << '\n';  // 5
}
}
namespace block_2 {
#line 6 "0.1.0/docs/cholesky.md"
[[maybe_unused]] static void run( std::size_t n, ptxrt::Buffer<double> a, ptxrt::Buffer<double> b, std::vector<double> host_vector ) {
#line 8 "0.1.0/docs/cholesky.md"


const ptxrt::Cholesky<double> factor(gpu, {.n = n});  // chooses and loads a kernel
factor(a);                                            // queued; a becomes U
factor.solve(a, b, {.columns = 3});                   // queued; b becomes A⁻¹ b
const auto [failed_pivot, log_determinant] = factor.result(a);  // waits

const auto once = ptxrt::cholesky(gpu, {.n = n}, host_vector);  // or a device buffer
}
}
namespace block_3 {
#line 9 "0.1.0/docs/compiling.md"
[[maybe_unused]] static void run( std::string text, std::string config, ptxrt::Buffer<float> x ) {
#line 11 "0.1.0/docs/compiling.md"
ptxrt::Source source{.name = "scale.cu", .text = text, .headers = {{"config.cuh", config}}};

// For one device, and loaded:
auto module = gpu.load(source, {.defines = {{"TILE", "16"}}, .names = {"scale<float>"}});
module.function("scale<float>").launch({.grid = 4, .block = 256}, x);

// Or as an image to keep:
auto [image, report] = ptxrt::compile(source, {.names = {"scale<float>"}});
image.write("scale.ptx");
}
}
namespace block_4 {
#line 56 "0.1.0/docs/compiling.md"
[[maybe_unused]] static void run( ptxrt::Source source ) {
#line 58 "0.1.0/docs/compiling.md"
auto kernels = ptxrt::compile(source, {.relocatable = true}).image;
auto linked = ptxrt::link(std::array{kernels, ptxrt::Image::read("libhelpers.a")}, {.arch = 90});
auto module = gpu.load(linked.image);
}
}
namespace block_5 {
#line 10 "0.1.0/docs/emulator.md"
[[maybe_unused]] static void run() {
#line 12 "0.1.0/docs/emulator.md"
ptxrt::Context cpu(ptxrt::Device::emulator({.arch = 90, .sanitize = true}));
}
}
namespace block_6 {
#line 37 "0.1.0/docs/getting-started.md"





int main() try {
  const ptxrt::Context gpu;
  const auto scale = gpu.load(ptxrt::Source::read("scale.cu")).function("scale");
  const auto x = gpu.upload(std::vector<float>{1, 2, 3});
  scale.launch({.grid = 1, .block = 32}, x, 2.5F, x.size());
  for (const float value : x.download()) std::cout << value << '\n';
} catch (const ptxrt::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
}
namespace block_7 {
#line 17 "0.1.0/docs/integration.md"
[[maybe_unused]] static void run( ptxrt::Function first, ptxrt::Function second, ptxrt::Buffer<float> x, ptxrt::Buffer<float> y ) {
#line 19 "0.1.0/docs/integration.md"
const ptxrt::Graph graph = gpu.capture([&] {
  first.launch({.grid = 4, .block = 256}, x, 1.0F);
  second.launch({.grid = 4, .block = 256}, x);
});
graph.launch();
graph.set_arguments(0, y, 2.0F);  // checked as any launch is
}
}
namespace block_8 {
#line 55 "0.1.0/docs/integration.md"
[[maybe_unused]] static void run( ptxrt::Function kernel, ptxrt::Buffer<float> x ) {
#line 57 "0.1.0/docs/integration.md"
const ptxrt::Profiler profiler(gpu);
{
  const auto phase = profiler.phase("solve");
  kernel.launch({.grid = 4, .block = 256}, x);
}
std::cout << profiler;              // set-up, upload, execution and download, averaged over repeats
profiler.write_trace("run.json");   // for ui.perfetto.dev
}
}
namespace block_9 {
#line 81 "0.1.0/docs/integration.md"
[[maybe_unused]] static void run( ptxrt::Function search, ptxrt::Buffer<float> x ) {
#line 83 "0.1.0/docs/integration.md"
struct Hit { unsigned thread; float value; };

const ptxrt::RecordList<Hit> hits(gpu, 1000);
search.launch({.grid = 1, .block = 256}, x, hits.writer());
const auto [values, dropped] = hits.download();
}
}
namespace block_10 {
#line 7 "0.1.0/docs/matmul.md"
[[maybe_unused]] static void run( std::size_t m, std::size_t n, std::size_t k, ptxrt::Buffer<float> a, ptxrt::Buffer<float> b, ptxrt::Buffer<float> c, ptxrt::Stream stream ) {
#line 9 "0.1.0/docs/matmul.md"


ptxrt::matmul(gpu, {.m = 2, .n = 2, .k = 3}, a, b, c);  // once: buffers, views or host ranges

const ptxrt::Matmul<float> product(gpu, {m, n, k});     // one shape: load and allocate once...
product(a, b, c, {.stream = stream});                   // ...and queue any number of times

const ptxrt::Blas blas(gpu);                            // any shape, as through a BLAS handle
blas.matmul({.m = m, .n = n, .k = k, .transpose_a = true, .lda = 512}, a, b, c, {.alpha = -1, .beta = 1});
}
}
namespace block_11 {
#line 71 "0.1.0/docs/runtime.md"
[[maybe_unused]] static void run( ptxrt::Function kernel, ptxrt::Stream stream, std::size_t n, ptxrt::Buffer<float> x ) {
#line 73 "0.1.0/docs/runtime.md"
kernel.launch({.grid = ptxrt::ceil_div(n, 256), .block = 256, .stream = stream}, n, x);

ptxrt::ArgumentList arguments;  // the same, put together at run time
arguments.add(n).add(x);
kernel.launch({.grid = 4, .block = 256}, arguments);
}
}
namespace block_12 {
#line 5 "0.1.0/docs/selection.md"
[[maybe_unused]] static void run( std::size_t n, ptxrt::Buffer<float> x ) {
#line 7 "0.1.0/docs/selection.md"
const ptxrt::KernelFamily scale(gpu, {
    .kernel = "scale<float, UNROLL>",
    .code = ptxrt::Source::read("scale.cu"),
    .parameters = {{"BLOCK", {64, 128, 256}}, {"UNROLL", {1, 4}}},
    .shape = [](const ptxrt::Variant& v, const ptxrt::Dim3& size) {
      return ptxrt::LaunchConfig{ptxrt::ceil_div(size.x, v["BLOCK"] * v["UNROLL"]), v["BLOCK"]};
    }});

scale.best(n).launch(x, 2.0F, n);
}
}
namespace block_13 {
#line 46 "0.1.0/docs/selection.md"
[[maybe_unused]] static void run( ptxrt::KernelFamily scale, std::size_t n, ptxrt::Buffer<float> x ) {
#line 48 "0.1.0/docs/selection.md"
const auto report = scale.tune(n, [&](const ptxrt::Selection& kernel) { kernel.launch(x, 2.0F, n); },
                               {.in_outs = {x}, .budget_seconds = 10});
std::cout << report;                    // the ranked table
scale.tuning().write("tuning.json");   // later: KernelFamily(gpu, definition, TuningResults::read(...))
}
}
namespace block_14 {
#line 10 "0.1.0/docs/shipping.md"
[[maybe_unused]] static void run( ptxrt::Buffer<float> x, ptxrt::Buffer<float> y ) {
#line 12 "0.1.0/docs/shipping.md"


const ScaleKernels kernels(gpu);  // loads the best embedded image for this device
kernels.scale({.grid = 4, .block = 256}, x, y, x.size(), 5.0F);
}
}

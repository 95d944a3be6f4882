// A program that ships its kernel as a PTX file. The driver JIT-compiles it for the GPU at hand, so
// the user's machine needs no toolkit.
#include <ptxrt/ptxrt.hpp>

#include <iostream>

#include "example.hpp"

namespace {

using ptxrt::matrix::random_matrix;

constexpr unsigned side = 16;  // The side of a block, and of its tiles in shared memory.

bool shipped_ptx(const ptxrt::Context& gpu, const example::Arguments& arguments) {
  const auto beside_the_program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("tiled_product.ptx");
  const auto image = ptxrt::Image::read(arguments.text("--ptx").value_or(beside_the_program));

  // threads_per_block limits registers so that a whole block fits. The report has the JIT's time
  // and log.
  const ptxrt::Module module = gpu.load(image, {.threads_per_block = side * side});
  std::cout << module.report() << '\n';

  // Random values, and unequal sizes that are no multiple of the tile, expose any wrong index.
  const std::size_t n = arguments.number("--size", {.gpu = 1000, .emulator = 100});
  const std::size_t k = arguments.number("--depth", {.gpu = 700, .emulator = 70});
  const auto a = random_matrix<float>(n, k, 1);
  const auto b = random_matrix<float>(k, n, 2);
  example::Matrix<float> c(n, n);

  const auto device_a = gpu.upload(a.values);
  const auto device_b = gpu.upload(b.values);
  const auto device_c = gpu.allocate<float>(n * n);

  // Three pointers and two ints. The launch checks them against the signature in the PTX, and
  // narrows n and k to 32 bits, since their values fit. launch() also takes them one by one.
  const ptxrt::ArgumentList packed(device_a, device_b, device_c, n, k);
  const std::size_t blocks = ptxrt::ceil_div(n, side);
  const ptxrt::LaunchConfig config{.grid = {blocks, blocks},
                                   .block = {side, side},
                                   .shared_bytes = 2 * sizeof(float) * side * side};
  const ptxrt::Function kernel = module.function("tiled_product");
  const double ms = gpu.time_ms([&] { kernel.launch(config, packed); });
  std::cout << n << " x " << k << " by " << k << " x " << n << " in " << ms << " ms\n";

  device_c.download(c.values);
  return example::is_product(a, b, c);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(shipped_ptx, {argv, argv + argc}, "[--ptx FILE] [--size N] [--depth N]");
}

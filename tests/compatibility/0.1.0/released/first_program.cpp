#include <ptxrt/ptxrt.hpp>

#include <iostream>
#include <vector>

int main() {
  ptxrt::Context gpu;  // device 0, or the one that PTXRT_DEVICE names
  auto module = gpu.load(ptxrt::Image::read("saxpy.ptx"), {.threads_per_block = 256});
  std::cout << module.report() << '\n';  // JIT time, log, registers

  auto x = gpu.upload(std::vector<float>(1000, 1.0F));
  auto y = gpu.upload(std::vector<float>(1000, 2.0F));
  module.function("saxpy").launch({.grid = 4, .block = 256}, 1000, 3.0F, x, y);
  std::cout << y.download()[0] << '\n';  // 5
}

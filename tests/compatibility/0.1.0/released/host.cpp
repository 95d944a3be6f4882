// Prints the kind of image that it chose, and 32: (3 x 5 x 2 + 1) + 1, by way of a matrix product.
#include <iostream>
#include <ptxrt/kernels/matmul.hpp>
#include <ptxrt/ptxrt.hpp>

#include "increment_kernels.hpp"
#include "scale_kernels.hpp"

namespace {

using ptxrt::Buffer;
using ptxrt::View;

template <class... Arguments>
constexpr bool compiles = requires(const ScaleKernels& kernels, const Arguments&... arguments) {
  kernels.scale({}, arguments...);
};

static_assert(compiles<Buffer<float>, Buffer<float>, int, float>);
static_assert(compiles<View<const float>, float*, std::size_t, float>);
static_assert(compiles<std::nullptr_t, ptxrt::DevicePointer, char, float>);
static_assert(!compiles<Buffer<float>, Buffer<float>, int>);
static_assert(!compiles<Buffer<float>, Buffer<float>, int, double>);
static_assert(!compiles<Buffer<float>, Buffer<float>, float, float>);
static_assert(!compiles<Buffer<double>, Buffer<float>, int, float>);
static_assert(!compiles<Buffer<float>, View<const float>, int, float>);
static_assert(!compiles<Buffer<float>, std::size_t, int, float>);
static_assert(!compiles<std::vector<float>, Buffer<float>, int, float>);

}  // namespace

int main() try {
  const ptxrt::Context gpu;
  const ScaleKernels kernels(gpu);
  const auto x = gpu.upload(std::array{3.0F});
  const auto y = gpu.allocate<float>(1);
  kernels.scale({.block = 32}, x, y, x.size(), 5.0F);
  IncrementKernels(gpu).increment({}, y);
  ptxrt::matmul(gpu, {1, 1, 1}, y, gpu.upload(std::array{1.0F}), x);
  std::cout << to_string(kernels.module().image().kind()) << ' ' << x.download()[0] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

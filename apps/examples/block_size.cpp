// A kernel template compiled at run time with NVRTC, so that its tile size is a compile-time
// constant and still the program's choice: first by the device's limits, then by autotuning.
#include <ptxrt/family.hpp>

#include <iostream>

#include "example.hpp"
#include "matrix/files.hpp"

namespace {

using Matrix = example::Matrix<float>;

constexpr const char* kernel_text = R"(
template <int TILE>
__global__ void __launch_bounds__(TILE * TILE)
product(const float* a, const float* b, float* c, size_t m, size_t n, size_t k) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];

  // Tiles are numbered along x alone, because y stops at 65535 blocks.
  const size_t tiles_per_row = (n + TILE - 1) / TILE;
  const unsigned x = threadIdx.x, y = threadIdx.y;
  const size_t row = blockIdx.x / tiles_per_row * TILE + y;
  const size_t column = blockIdx.x % tiles_per_row * TILE + x;

  float sum = 0;
  for (size_t start = 0; start < k; start += TILE) {
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    b_tile[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
    __syncthreads();
    for (int i = 0; i < TILE; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = sum;
})";

/// A family with each tile size for which the device has enough threads and shared memory.
ptxrt::KernelFamily tiles_that_fit(const ptxrt::Context& gpu) {
  const auto fits = [limits = gpu.device().limits()](const ptxrt::Variant& variant) {
    const std::size_t threads = variant["TILE"] * variant["TILE"];
    return threads <= limits.threads_per_block &&
           2 * threads * sizeof(float) <= limits.shared_bytes_per_block;
  };
  const auto shape = [](const ptxrt::Variant& variant, const ptxrt::Dim3& size) {
    const auto tile = variant["TILE"];
    return ptxrt::LaunchConfig{
        .grid = ptxrt::ceil_div(size.x, tile) * ptxrt::ceil_div(size.y, tile),
        .block = {tile, tile}};
  };
  return {gpu,
          {.kernel = "product<TILE>",
           .code = ptxrt::Source{.name = "product.cu", .text = kernel_text},
           .parameters = {{"TILE", {4, 8, 16, 32, 64}}},
           .constraint = fits,
           .shape = shape}};
}

/// The matrices in the files, or random ones with m, n and k all different.
std::pair<Matrix, Matrix> operands(const example::Arguments& arguments) {
  using ptxrt::matrix::random_matrix, ptxrt::matrix::read_matrix;
  if (!arguments.has("--a") && !arguments.has("--b")) {
    const std::size_t n = arguments.number("--size", {.gpu = 2000, .emulator = 50});
    return {random_matrix<float>(n + 1, n + 3, 1), random_matrix<float>(n + 3, n, 2)};
  }
  if (!arguments.has("--a") || !arguments.has("--b") || arguments.has("--size"))
    throw std::invalid_argument("give both --a and --b, or else --size");
  Matrix a = read_matrix<float>(*arguments.text("--a"));
  Matrix b = read_matrix<float>(*arguments.text("--b"));
  if (a.columns != b.rows) {
    throw std::invalid_argument("A has " + std::to_string(a.columns) + " columns, but B has " +
                                std::to_string(b.rows) + " rows");
  }
  return {std::move(a), std::move(b)};
}

bool block_size(const ptxrt::Context& gpu, const example::Arguments& arguments) {
  Matrix a, b;
  std::tie(a, b) = operands(arguments);
  Matrix c(a.rows, b.columns);
  std::cout << a.rows << " x " << a.columns << " by " << b.rows << " x " << b.columns << '\n';
  if (c.values.empty()) return true;  // A grid cannot be empty.

  const auto device_a = gpu.upload(a.values);
  const auto device_b = gpu.upload(b.values);
  const auto device_c = gpu.allocate<float>(c.values.size());
  const auto launch = [&](const ptxrt::Selection& kernel) {
    kernel.launch(device_a, device_b, device_c, c.rows, c.columns, a.columns);
  };
  const auto is_right = [&](const ptxrt::Selection& kernel) {
    device_c.fill(0);
    launch(kernel);
    device_c.download(c.values);
    return example::is_product(a, b, c);
  };

  // Only the variant that is asked for gets compiled.
  const ptxrt::KernelFamily family = tiles_that_fit(gpu);
  const ptxrt::Dim3 size{c.rows, c.columns, a.columns};
  const ptxrt::Selection largest = family.with(family.variants().back(), size);
  std::cout << "by the limits: " << largest.variant() << ", the largest that fits\n";
  if (!is_right(largest)) return false;

  // Tuning compiles the other variants, and times each whose result matches. best() then returns
  // the winner.
  std::cout << family.tune(size, launch, {.outputs = {device_c}, .repeats = 5}) << '\n';
  const ptxrt::Selection fastest = family.best(size);
  std::cout << "by tuning: " << fastest.variant() << ", since " << fastest.reason() << '\n';
  return is_right(fastest);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(block_size, {argv, argv + argc}, "[--a FILE] [--b FILE] [--size N]");
}

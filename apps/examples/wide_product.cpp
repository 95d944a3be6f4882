// The profiler shows that a wide product's time is nearly all copies, and a RecordList shows what
// single threads computed. On small integers, the CPU and the GPU must agree exactly.
#include <ptxrt/kernels/matmul.hpp>
#include <ptxrt/profiler.hpp>
#include <ptxrt/record_list.hpp>

#include <cmath>
#include <cstdio>
#include <iostream>
#include <numeric>

#include "example.hpp"
#include "matrix/parallel.hpp"

namespace {

using Matrix = example::Matrix<float>;
using ptxrt::matrix::parallel_for;

/// Multiplies on all cores. B is transposed first, so that each dot product reads two contiguous
/// rows.
Matrix cpu_product(const Matrix& a, const Matrix& b) {
  Matrix transposed(b.columns, b.rows);
  Matrix c(a.rows, b.columns);
  const auto transpose = [&](std::size_t first, std::size_t end) {
    for (std::size_t k = 0; k < b.rows; ++k) {
      for (std::size_t j = first; j < end; ++j) transposed(j, k) = b(k, j);
    }
  };
  const auto multiply = [&](std::size_t first, std::size_t end) {
    for (std::size_t i = 0; i < a.rows; ++i) {
      for (std::size_t j = first; j < end; ++j)
        c(i, j) = std::transform_reduce(&a(i, 0), &a(i, 0) + a.columns, &transposed(j, 0), 0.0F);
    }
  };
  constexpr std::size_t strip = 64;  // Columns per task, few enough to stay in a core's cache.
  const double transpose_ms = example::wall_ms([&] { parallel_for(b.columns, strip, transpose); });
  const double product_ms = example::wall_ms([&] { parallel_for(b.columns, strip, multiply); });
  std::printf("CPU: transpose %.3f ms, product %.3f ms\n", transpose_ms, product_ms);
  return c;
}

/// Uploads, multiplies and downloads `repeats` times. Returns whether the result is exactly `c`.
bool gpu_agrees(const ptxrt::Context& gpu, const Matrix& a, const Matrix& b, const Matrix& c,
                std::size_t repeats) {
  const ptxrt::Matmul<float> product(gpu, {.m = a.rows, .n = b.columns, .k = a.columns});
  const auto device_a = gpu.allocate<float>(a.values.size());
  const auto device_b = gpu.allocate<float>(b.values.size());
  const auto device_c = gpu.zeros<float>(c.values.size());
  // Pinned memory is copied at PCIe's full speed.
  const auto host_b = gpu.allocate_pinned<float>(b.values.size());
  const auto host_c = gpu.allocate_pinned<float>(c.values.size());
  std::ranges::copy(b.values, host_b.begin());

  const ptxrt::Profiler profiler(gpu);  // Records all work in the context while it lives.
  for (std::size_t i = 0; i < repeats; ++i) {
    const auto phase = profiler.phase("round trip");
    device_a.upload(a.values);
    device_b.upload(host_b);
    product(device_a, device_b, device_c);
    device_c.download(host_c);
  }
  if (auto rows = profiler.rows(); repeats > 1) {
    rows.resize(std::min<std::size_t>(rows.size(), 6));
    std::cout << "GPU, the first launches:\n" << ptxrt::to_table(rows) << '\n';
  }
  std::cout << "GPU, " << product.name() << ", on average:\n" << profiler << '\n';
  const bool equal = std::ranges::equal(host_c, c.values);
  std::puts(equal ? "the two products are equal" : "the two products differ");
  return equal;
}

struct Record {
  unsigned block, thread;
  std::size_t row, column;
  float sum;
};

constexpr const char* recording_kernel = R"(
#include <ptxrt/record_writer.hpp>
struct Record { unsigned block, thread; size_t row, column; float sum; };

__global__ void product(const float* a, const float* b, size_t m, size_t n, size_t k,
                        ptxrt::RecordWriter<Record> records) {
  const size_t element = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const size_t row = element / n, column = element % n;
  if (row >= m) return;
  float sum = 0;
  for (size_t i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + column];
  if (element % (m * n / 5 + 1) == 0) records.append({blockIdx.x, threadIdx.x, row, column, sum});
})";

/// Runs a kernel with one thread per element, a few of which append a record. Returns whether the
/// records match `c`.
bool records_agree(const ptxrt::Context& gpu, const Matrix& a, const Matrix& b, const Matrix& c) {
  const ptxrt::RecordList<Record> list(gpu, 5);
  gpu.load(ptxrt::Source{.name = "records.cu", .text = recording_kernel})
      .function("product")
      .launch({.grid = ptxrt::ceil_div(c.values.size(), 256), .block = 256}, gpu.upload(a.values),
              gpu.upload(b.values), c.rows, c.columns, a.columns, list.writer());
  const auto [records, dropped] = list.download();
  bool right = !records.empty() && dropped == 0;
  for (const auto& [block, thread, row, column, sum] : records) {
    std::printf("block %u, thread %u: C(%zu, %zu) = %g\n", block, thread, row, column, sum);
    right &= sum == c(row, column);
  }
  return right;
}

bool wide_product(const ptxrt::Context& gpu, const example::Arguments& arguments) {
  const std::size_t side = arguments.number("--side", {.gpu = 256, .emulator = 32});
  const std::size_t width = arguments.number("--width", {.gpu = 917'504, .emulator = 896});
  const std::size_t repeats = arguments.number("--repeats", {.gpu = 50, .emulator = 3});
  Matrix a(side, side);
  Matrix b(side, width);

  std::printf("%zu x %zu by %zu x %zu, with values i %% 3\n", side, side, side, width);
  for (Matrix* matrix : {&a, &b}) {
    for (std::size_t i = 0; float& value : matrix->values) value = static_cast<float>(i++ % 3);
  }
  bool right = gpu_agrees(gpu, a, b, cpu_product(a, b), repeats);

  std::puts("\nagain with random integers, since i % 3 hides an index that is off by three");
  a = ptxrt::matrix::random_matrix<float>(side, side, 1);
  b = ptxrt::matrix::random_matrix<float>(side, width, 2);
  for (Matrix* matrix : {&a, &b}) {
    for (float& value : matrix->values) value = std::round(8 * value);
  }
  const Matrix c = cpu_product(a, b);
  right &= gpu_agrees(gpu, a, b, c, 1);
  if (arguments.has("--records")) right &= records_agree(gpu, a, b, c);
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(wide_product, {argv, argv + argc},
                      "[--side N] [--width N] [--repeats N] [--records]");
}

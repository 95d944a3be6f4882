// Gaussian-process regression in FP32, from the kernel matrix to the predictive variance, beside
// cuSOLVER and cuBLAS. With K + noise I = UᵀU, one triangular solve gives V = U⁻ᵀ K* and z = U⁻ᵀ y.
// A query's mean is then v·z, and its variance 1 - v·v.
#include <ptxrt/kernels/lapack.hpp>

#include <cmath>
#include <cstdio>
#include <numeric>

#include "example.hpp"
#include "matrix/lapack.hpp"
#include "peers.hpp"

namespace {

using Matrix = example::Matrix<float>;

constexpr float length_scale = 0.2F;
constexpr float noise_variance = 0.01F;

constexpr const char* kernels = R"(
// The Matérn covariance of smoothness 3/2 between each point of p and each of q.
extern "C" __global__ void covariances(float* k, size_t pitch, const float2* p, const float2* q,
                                       size_t columns, float length_scale, float diagonal) {
  const size_t i = blockIdx.x, j = blockIdx.y * blockDim.x + threadIdx.x;
  if (j >= columns) return;
  const float r = sqrtf(3) * hypotf(p[i].x - q[j].x, p[i].y - q[j].y) / length_scale;
  k[i * pitch + j] = (1 + r) * expf(-r) + (i == j ? diagonal : 0);
}

// A row of v has a value for each query, and then z. A block of 32 x 32 threads takes 32 queries.
extern "C" __global__ void predict(float2* results, const float* v, size_t pitch, size_t rows,
                                   size_t queries) {
  __shared__ float2 sums[32][32];
  const size_t j = min(size_t{blockIdx.x} * 32 + threadIdx.x, queries - 1);
  float2 sum{};
  for (size_t i = threadIdx.y; i < rows; i += 32) {
    const float value = v[i * pitch + j];
    sum = {sum.x + value * v[i * pitch + queries], sum.y + value * value};
  }
  sums[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0) return;
  for (int i = 1; i < 32; ++i) sum = {sum.x + sums[i][threadIdx.x].x, sum.y + sums[i][threadIdx.x].y};
  results[blockIdx.x * 32 + threadIdx.x] = {sum.x, 1 - sum.y};
}
)";

/// Noisy values of a smooth function at random points of the unit square.
struct Data {
  Data(std::size_t n, std::size_t query_count)
      : points(ptxrt::matrix::random_matrix<float>(n, 2, 1,
                                                   ptxrt::matrix::Distribution::positive_uniform)),
        queries(ptxrt::matrix::random_matrix<float>(query_count, 2, 2,
                                                    ptxrt::matrix::Distribution::positive_uniform)),
        values(
            ptxrt::matrix::random_matrix<float>(n, 1, 3, ptxrt::matrix::Distribution::gaussian)) {
    for (std::size_t i = 0; i < n; ++i)
      values(i, 0) = std::sin(9 * points(i, 0)) * std::cos(5 * points(i, 1)) +
                     std::sqrt(noise_variance) * values(i, 0);
  }

  Matrix points;
  Matrix queries;
  Matrix values;
};

/// The mean and the variance of the first few queries, in FP64 on the CPU.
example::Matrix<double> reference_predictions(const Data& data) {
  const std::size_t n = data.points.rows;
  const auto covariance = [&](std::size_t i, const Matrix& others, std::size_t j) {
    const double r = std::sqrt(3) / length_scale *
                     std::hypot(double{data.points(i, 0)} - others(j, 0),
                                double{data.points(i, 1)} - others(j, 1));
    return (1 + r) * std::exp(-r);
  };
  example::Matrix<double> u(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = i; j < n; ++j)
      u(i, j) = covariance(i, data.points, j) + (i == j ? noise_variance : 0);
  }
  factor_by_lapack(u);
  const auto solved = [&](const auto& element) {
    std::vector<double> x(n);
    for (std::size_t i = 0; i < n; ++i) {
      x[i] = (element(i) + x[i]) / u(i, i);
      for (std::size_t j = i + 1; j < n; ++j) x[j] -= u(i, j) * x[i];
    }
    return x;
  };
  const auto z = solved([&](std::size_t i) { return data.values(i, 0); });
  example::Matrix<double> results(std::min<std::size_t>(data.queries.rows, 8), 2);
  for (std::size_t j = 0; j < results.rows; ++j) {
    const auto v = solved([&](std::size_t i) { return covariance(i, data.queries, j); });
    results(j, 0) = std::inner_product(v.begin(), v.end(), z.begin(), 0.0);
    results(j, 1) = 1 - std::inner_product(v.begin(), v.end(), v.begin(), 0.0);
  }
  return results;
}

bool gaussian_process(const ptxrt::Context& gpu, const example::Arguments& arguments) {
  const std::size_t n = arguments.number("--size", {.gpu = 8192, .emulator = 150});
  const std::size_t queries = arguments.number("--queries", {.gpu = 4096, .emulator = 40});
  const Data data(n, queries);
  const auto expected = reference_predictions(data);

  const auto module = gpu.load(ptxrt::Source{"gaussian_process.cu", kernels});
  const auto points = gpu.upload(data.points.values);
  const auto query_points = gpu.upload(data.queries.values);
  const auto values = gpu.upload(data.values.values);
  const std::size_t pitch = queries / 4 * 4 + 4;  // Room for y, in aligned rows.
  const auto k = gpu.allocate<float>(n * n);
  const auto v = gpu.zeros<float>(n * pitch);
  const auto results = gpu.allocate<float>(2 * (queries + 31));
  const ptxrt::TrsmShape solve{.m = n, .n = pitch, .transpose_a = true};

  // Prints a row of the table. `linear_algebra` queues the factorisation and the solve.
  const auto run = [&](const char* name, const std::function<void()>& linear_algebra) {
    const auto regress = [&] {
      const ptxrt::Function covariances = module.function("covariances");
      covariances.launch({.grid = {n, (n + 255) / 256}, .block = 256}, k, n, points, points, n,
                         length_scale, noise_variance);
      covariances.launch({.grid = {n, (queries + 255) / 256}, .block = 256}, v, pitch, points,
                         query_points, queries, length_scale, 0.0F);
      v.subview(queries).copy_2d_from(values,
                                      {.rows = n, .columns = 1, .destination_pitch = pitch});
      linear_algebra();
      module.function("predict").launch({.grid = (queries + 31) / 32, .block = {32, 32}}, results,
                                        v, pitch, n, queries);
    };
    const double ms = example::best_ms([&] { return gpu.time_ms(regress); });
    const std::vector<float> found = results.download();
    std::array<double, 2> errors{};
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
      const double error = std::abs(found[i] - expected.values[i]);
      errors.at(i % 2) = std::isnan(error) ? INFINITY : std::max(errors.at(i % 2), error);
    }
    std::printf("%-20s%10.3f%14.1e%16.1e\n", name, ms, errors[0], errors[1]);
    return errors[0] < std::sqrt(noise_variance) / 100 && errors[1] < noise_variance / 100;
  };

  std::printf("%zu points, %zu queries\n%-20s%10s%14s%16s\n", n, queries, "", "ms", "mean's error",
              "variance's error");
  const ptxrt::Lapack<float> lapack(gpu);
  bool right = run("ptxrt", [&] {
    lapack.potrf({.n = n}, k);
    lapack.trsm(solve, k, v);
  });
  if (gpu.device().is_emulated() || !ptxrt::bench::has_cusolver()) return right;

  const ptxrt::bench::Current current(gpu);
  const ptxrt::bench::Cusolver<float> cusolver(gpu, n);
  const ptxrt::bench::Cublas cublas(gpu.default_stream());
  right &= run("cuSOLVER and cuBLAS", [&] {
    cusolver.factor(k.data());
    cublas.trsm(solve, k.data(), v.data());
  });
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(gaussian_process, {argv, argv + argc}, "[--size N] [--queries N]");
}

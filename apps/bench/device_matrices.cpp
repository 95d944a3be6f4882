#include "device_matrices.hpp"

#include <cmath>

namespace ptxrt::bench {
namespace {

constexpr const char* device_matrices_source = R"(
// The same enumerators as in device_matrices.hpp.
enum Pattern { uniform, positive, gaussian, half_zero, softmax, lognormal, band, lower,
               block_diagonal, sparse, one_hot, outliers, wild_columns, taming_rows };

// A value in [0, 1) that is a function of `key` alone (SplitMix64).
__device__ double draw(size_t key) {
  key = (key + 1) * 0x9E3779B97F4A7C15ULL;
  key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9ULL;
  key = (key ^ key >> 27) * 0x94D049BB133111EBULL;
  return ((key ^ key >> 31) >> 11) * 0x1p-53;
}

__device__ double element(int pattern, size_t key, size_t i, size_t j, size_t rows, size_t columns) {
  const double u = 2 * draw(2 * key) - 1;
  const auto g = [&] { return normcdfinv(draw(2 * key + 1)); };
  const double past_diagonal = j * (double(rows) / columns) - i;
  switch (pattern) {
    case positive: return draw(2 * key);
    case gaussian: return g();
    case half_zero: return max(g(), 0.0);
    case softmax: return exp(4 * g());
    case lognormal: return exp(3 * g());
    case band: return exp(-past_diagonal * past_diagonal / 1600);
    case lower: return past_diagonal < 1 ? u : 0;
    case block_diagonal: return i * 10 / rows == j * 10 / columns ? u : 0;
    case sparse: return draw(2 * key + 1) < 0.005 ? u : 0;
    case one_hot: return j == size_t(draw(~i) * columns);
    case outliers: return j % 64 == 17 ? 3000 * u : u;
    case wild_columns: return ldexp(u, int(121 * draw(~j)) - 60);
    case taming_rows: return ldexp(u, 60 - int(121 * draw(~i)));
    default: return u;
  }
}

#define FOR_EACH(index, count) \
  for (size_t index = blockIdx.x * blockDim.x + threadIdx.x; index < (count); index += gridDim.x * blockDim.x)

template <class T>
__device__ void fill(T* x, size_t count, size_t rows, size_t columns, bool transposed, int pattern, size_t seed) {
  FOR_EACH(at, count) {
    const size_t i = transposed ? at % rows : at / columns % rows;
    const size_t j = transposed ? at / rows % columns : at % columns;
    x[at] = element(pattern, seed << 48 | at, i, j, rows, columns);
  }
}
extern "C" __global__ void fill_f32(float* x, size_t count, size_t rows, size_t columns, bool transposed, int pattern, size_t seed) {
  fill(x, count, rows, columns, transposed, pattern, seed);
}
extern "C" __global__ void fill_f64(double* x, size_t count, size_t rows, size_t columns, bool transposed, int pattern, size_t seed) {
  fill(x, count, rows, columns, transposed, pattern, seed);
}

extern "C" __global__ void widen(double* to, const float* from, size_t count, bool as_magnitudes) {
  FOR_EACH(at, count) to[at] = as_magnitudes ? fabsf(from[at]) : from[at];
}

// Adds to `sums` the squares of the errors and of the exact values, and raises its third entry to
// the largest share of the bound.
struct Tally {
  double error_squares = 0, exact_squares = 0, share = 0;
  __device__ void add(double error, double exact, double bound) {
    error_squares += error * error;
    exact_squares += exact * exact;
    share = max(share, fabs(error) / bound);
  }
  __device__ void add_to(double* sums) const {
    atomicAdd(sums, error_squares);
    atomicAdd(sums + 1, exact_squares);
    atomicMax((long long*)sums + 2, __double_as_longlong(share));
  }
};

extern "C" __global__ void compare_f32(double* sums, const float* c, const double* exact,
                                       const double* magnitudes, size_t count, size_t k) {
  Tally tally;
  FOR_EACH(at, count) tally.add(c[at] - exact[at], exact[at], (k + 16) * (0x1p-24 * magnitudes[at] + 0x1p-149));
  tally.add_to(sums);
}

extern "C" __global__ void compare_f64(double* sums, const double* c, const double* a, const double* b,
                                       size_t count, size_t m, size_t n, size_t k, bool transpose_a, bool transpose_b) {
  const size_t at = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761ULL % count;
  const size_t product = at / n / m, i = at / n % m, j = at % n;
  double sum = 0, rest = 0, magnitude = 0;
  for (size_t p = 0; p < k; ++p) {
    const double x = a[product * m * k + (transpose_a ? p * m + i : i * k + p)];
    const double y = b[product * k * n + (transpose_b ? j * k + p : p * n + j)];
    const double term = __dmul_rn(x, y), next = __dadd_rn(sum, term), added = next - sum;
    rest += (sum - (next - added)) + (term - added) + fma(x, y, -term);
    sum = next;
    magnitude += fabs(term);
  }
  Tally tally;
  tally.add(c[at] - sum - rest, sum, (k + 16) * (0x1p-53 * magnitude + 0x1p-1074));
  tally.add_to(sums);
}
)";

const LaunchConfig over_all_elements{.grid = 512, .block = 256};

/// `compare(sums, result)` launches one of the compare kernels.
template <class T, class Compare>
std::vector<ProductError> errors_by(const Context& context, const std::vector<View<T>>& results,
                                    Compare compare) {
  std::vector<ProductError> errors;
  const auto sums = context.allocate<double>(3);
  for (const View<T>& result : results) {
    sums.fill(0);
    compare(sums, result);
    const auto found = sums.download();
    errors.push_back({std::sqrt(found[0] / found[1]), found[2]});
  }
  return errors;
}

}  // namespace

DeviceMatrices::DeviceMatrices(const Context& context)
    : context_(context),
      module_(context.load(Source{"device_matrices.cu", device_matrices_source})),
      cublas_(context.default_stream()) {}

template <Real T>
DeviceProduct<T> DeviceMatrices::product(const MatmulShape& shape, std::size_t batch, Pattern a,
                                         Pattern b) const {
  const auto matrices = [&](std::size_t rows, std::size_t columns, bool transposed, Pattern pattern,
                            std::size_t seed) {
    auto values = context_.allocate<T>(batch * rows * columns);
    module_.function(sizeof(T) == 4 ? "fill_f32" : "fill_f64")
        .launch(over_all_elements, values, values.size(), rows, columns, transposed,
                static_cast<int>(pattern), seed);
    return values;
  };
  return {shape, batch, matrices(shape.m, shape.k, shape.transpose_a, a, 1),
          matrices(shape.k, shape.n, shape.transpose_b, b, 2)};
}

template DeviceProduct<float> DeviceMatrices::product(const MatmulShape&, std::size_t, Pattern,
                                                      Pattern) const;
template DeviceProduct<double> DeviceMatrices::product(const MatmulShape&, std::size_t, Pattern,
                                                       Pattern) const;

std::vector<ProductError> DeviceMatrices::errors(const DeviceProduct<float>& product,
                                                 const std::vector<View<float>>& results) const {
  const auto in_double = [&](bool as_magnitudes) {
    const auto widened = [&](const Buffer<float>& values) {
      auto wide = context_.allocate<double>(values.size());
      module_.function("widen").launch(over_all_elements, wide, values, wide.size(), as_magnitudes);
      return wide;
    };
    const auto a = widened(product.a);
    const auto b = widened(product.b);
    auto c = context_.allocate<double>(results.front().size());
    cublas_.multiply(product.shape, a.data(), b.data(), c.data(), product.batch);
    context_.synchronize();
    return c;
  };
  const auto exact = in_double(false);
  const auto magnitudes = in_double(true);
  return errors_by(context_, results, [&](const View<double>& sums, const View<float>& c) {
    module_.function("compare_f32")
        .launch(over_all_elements, sums, c, exact, magnitudes, c.size(), product.shape.k);
  });
}

std::vector<ProductError> DeviceMatrices::errors(const DeviceProduct<double>& product,
                                                 const std::vector<View<double>>& results) const {
  const MatmulShape& shape = product.shape;
  return errors_by(context_, results, [&](const View<double>& sums, const View<double>& c) {
    module_.function("compare_f64")
        .launch({.grid = 128, .block = 32}, sums, c, product.a, product.b, c.size(), shape.m,
                shape.n, shape.k, shape.transpose_a, shape.transpose_b);
  });
}

}  // namespace ptxrt::bench

// Matmul beside cuBLAS, with both errors.
#include <cmath>

#include "bench.hpp"
#include "matrix/verify.hpp"
#include "mixed_shapes.hpp"
#include "peers.hpp"
#include "support/format.hpp"

namespace ptxrt::bench {
namespace {

using matrix::Distribution;
using matrix::Matrix;

struct Case {
  MatmulShape shape;
  Distribution data = Distribution::signed_uniform;
  MatmulKernel kernel = MatmulKernel::automatic;
};

/// Errors of FP32 products are against cuBLAS's FP64 product of the same values, over all of C.
class SingleReference {
 public:
  SingleReference(const Context& context, const Cublas& cublas, const Matrix<float>& a,
                  const Matrix<float>& b) {
    const auto left = context.upload(matrix::converted<double>(a).values);
    const auto right = context.upload(matrix::converted<double>(b).values);
    const auto product = context.allocate<double>(a.rows * b.columns);
    cublas.multiply({a.rows, b.columns, a.columns}, left.data(), right.data(), product.data());
    product_ = product.download();
  }

  [[nodiscard]] double error(const std::vector<float>& c) const {
    return matrix::relative_error<float>(c, product_);
  }

 private:
  std::vector<double> product_;
};

/// Errors of FP64 products are against sums in long double, at up to 4096 elements spread over C.
class DoubleReference {
 public:
  DoubleReference(const Context& /*context*/, const Cublas& /*cublas*/, const Matrix<double>& a,
                  const Matrix<double>& b) {
    constexpr std::size_t large_prime = 2654435761;
    for (std::size_t sample = 0; sample < std::min<std::size_t>(4096, a.rows * b.columns);
         ++sample) {
      const std::size_t at = sample * large_prime % (a.rows * b.columns);
      long double sum = 0;
      for (std::size_t i = 0; i < a.columns; ++i) {
        sum += static_cast<long double>(a(at / b.columns, i)) * b(i, at % b.columns);
      }
      samples_.emplace_back(at, sum);
    }
  }

  [[nodiscard]] double error(const std::vector<double>& c) const {
    long double error = 0;
    long double norm = 0;
    for (const auto& [at, exact] : samples_) {
      error += (c[at] - exact) * (c[at] - exact);
      norm += exact * exact;
    }
    return static_cast<double>(std::sqrt(error / norm));
  }

 private:
  std::vector<std::pair<std::size_t, long double>> samples_;
};

template <Real T>
Row measure(const Context& context, const Cublas& cublas, const Case& wanted) {
  const MatmulShape& shape = wanted.shape;
  const auto a = matrix::random_matrix<T>(shape.m, shape.k, 1, wanted.data);
  const auto b = matrix::random_matrix<T>(shape.k, shape.n, 2, wanted.data);
  const std::conditional_t<sizeof(T) == 4, SingleReference, DoubleReference> reference(
      context, cublas, a, b);

  const auto left = context.upload(a.values);
  const auto right = context.upload(b.values);
  const auto ours = context.allocate<T>(shape.m * shape.n);
  const auto theirs = context.allocate<T>(shape.m * shape.n);
  ours.fill(NAN);
  theirs.fill(NAN);
  const Matmul<T> product(context, shape, {.kernel = wanted.kernel});
  const Medians times = interleave(
      shape.m * shape.n * shape.k < (std::size_t{1} << 33U) ? 101 : 21,
      [&] { return context.time_ms([&] { product(left, right, ours); }); },
      [&] {
        return context.time_ms(
            [&] { cublas.multiply(shape, left.data(), right.data(), theirs.data()); });
      });

  constexpr std::array data_names{"signed", "positive", "gaussian", "half-zero"};
  const bool forced = wanted.kernel != MatmulKernel::automatic;
  return {.name = support::format("{}gemm {}x{}x{}{}", sizeof(T) == 4 ? 's' : 'd', shape.m, shape.n,
                                  shape.k,
                                  forced ? support::format(" {}", to_string(wanted.kernel)) : ""),
          .peer = "cuBLAS",
          .ours_ms = times.ours_ms,
          .peer_ms = times.peer_ms,
          .ours_error = reference.error(ours.download()),
          .peer_error = reference.error(theirs.download()),
          .labels = {{"data", data_names.at(static_cast<std::size_t>(wanted.data))},
                     {"kernel", product.name()}}};
}

template <Real T>
void run(const std::vector<Case>& cases, const Report& report) {
  const Context context = gpu();
  const Current current(context);
  const Cublas cublas(context.default_stream());
  for (const Case& wanted : cases) report(measure<T>(context, cublas, wanted));
}

constexpr MatmulShape cube(std::size_t side) { return {side, side, side}; }

}  // namespace

void sgemm_suite(const Report& report) {
  std::vector<Case> cases;
  for (const MatmulShape& shape :
       {cube(1024), cube(2048), cube(4096), cube(8192), {4097, 4095, 4093}, wide_shape}) {
    for (const auto data : {Distribution::signed_uniform, Distribution::positive_uniform,
                            Distribution::gaussian, Distribution::half_zero}) {
      cases.push_back({shape, data});
    }
  }
  cases.push_back({cube(4096), Distribution::signed_uniform, MatmulKernel::mma});
  cases.push_back({cube(4096), Distribution::signed_uniform, MatmulKernel::fma});
  run<float>(cases, report);
}

void dgemm_suite(const Report& report) {
  run<double>({{cube(1024)},
               {cube(2048)},
               {cube(4096)},
               {cube(4096), Distribution::positive_uniform},
               {cube(8192)}},
              report);
}

void mixed_suite(const Report& report) {
  std::vector<Case> cases;
  for (const MatmulShape& shape : mixed_shapes) cases.push_back({shape});
  run<float>(cases, report);
  run<double>(cases, report);
}

}  // namespace ptxrt::bench

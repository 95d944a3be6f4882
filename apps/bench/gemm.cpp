// The cases of the GEMM suites.
#include <cmath>
#include <random>

#include "gemm_case.hpp"
#include "mixed_shapes.hpp"

namespace ptxrt::bench {
namespace {

constexpr MatmulShape cube(std::size_t side) { return {side, side, side}; }

constexpr GemmData positive_data{"positive", Pattern::positive, Pattern::positive};

constexpr auto dense_data = std::to_array<GemmData>({
    {},
    positive_data,
    {"gaussian", Pattern::gaussian, Pattern::gaussian},
    {"half-zero", Pattern::half_zero, Pattern::half_zero},
});

constexpr auto structured_data = std::to_array<GemmData>({
    {},
    {"softmax", Pattern::softmax},
    {"band", Pattern::band},
    {"triangular", Pattern::lower, Pattern::lower},
    {"block-diagonal", Pattern::block_diagonal, Pattern::block_diagonal},
    {"sparse", Pattern::sparse, Pattern::sparse},
    {"one-hot", Pattern::one_hot},
    {"outliers", Pattern::outliers},
    {"lognormal", Pattern::lognormal, Pattern::lognormal},
    {"band-band", Pattern::band, Pattern::band},
    {"one-hot-lognormal", Pattern::one_hot, Pattern::lognormal},
    {"hostile", Pattern::wild_columns, Pattern::taming_rows},
});

void run_in_both_types(const std::vector<GemmCase>& cases, const Report& report) {
  run_gemm_cases<float>(cases, report);
  run_gemm_cases<double>(cases, report);
}

/// Batches of square products with 2^24 elements in each operand.
std::vector<GemmCase> square_batches() {
  std::vector<GemmCase> cases;
  for (std::size_t n = 16; n <= 1024; n *= 2)
    cases.push_back({.shape = cube(n), .batch = (std::size_t{1} << 24U) / (n * n)});
  return cases;
}

/// A log-uniform number from 2^low to 2^high. It uses the engine's bits directly, since the
/// standard's distributions differ between libraries.
std::size_t log_uniform(std::mt19937_64& engine, int low, int high) {
  const double fraction = std::ldexp(static_cast<double>(engine() >> 11U), -53);
  return static_cast<std::size_t>(std::lround(std::exp2(low + (high - low) * fraction)));
}

/// A product with log_uniform() sides and random transposes.
MatmulShape drawn_shape(std::mt19937_64& engine, int low, int high) {
  const auto side = [&] { return log_uniform(engine, low, high); };
  return {side(), side(), side(), engine() % 2 == 0, engine() % 2 == 0};
}

}  // namespace

void sgemm_suite(const Report& report) {
  std::vector<GemmCase> cases;
  for (const MatmulShape& shape :
       {cube(1024), cube(2048), cube(4096), cube(8192), {4097, 4095, 4093}, wide_shape}) {
    for (const GemmData& data : dense_data) cases.push_back({shape, data});
  }
  for (const auto kernel : {MatmulKernel::mma, MatmulKernel::fma})
    cases.push_back({.shape = cube(4096), .kernel = kernel});
  for (const std::size_t side : {1024, 2048, 4096})
    cases.push_back({.shape = cube(side), .timing = GemmTiming::cold});
  for (const std::size_t side : {4096, 8192})
    cases.push_back({.shape = cube(side), .timing = GemmTiming::sustained});
  run_gemm_cases<float>(cases, report);
}

void structured_suite(const Report& report) {
  std::vector<GemmCase> cases;
  for (const MatmulShape& shape : {cube(4096), {256, 200000, 256}}) {
    for (const GemmData& data : structured_data) cases.push_back({shape, data});
  }
  run_gemm_cases<float>(cases, report);
}

void dgemm_suite(const Report& report) {
  std::vector<GemmCase> cases{{cube(1024)},
                              {cube(2048)},
                              {cube(4096)},
                              {cube(4096), positive_data},
                              {cube(8192)},
                              {cube(8192), positive_data},
                              {cube(8192), dense_data[2]},
                              {cube(16384)}};
  for (const std::size_t side : {4096, 8192})
    cases.push_back({.shape = cube(side), .kernel = MatmulKernel::mma});
  cases.push_back({.shape = cube(8192), .timing = GemmTiming::sustained});
  for (const std::size_t rows : {8, 12, 16, 24, 32}) {
    cases.push_back({{rows, 4096, 4096}});
    cases.push_back({{rows, 16384, 1024}});
  }
  run_gemm_cases<double>(cases, report);
}

void dgemm_structured_suite(const Report& report) {
  std::vector<GemmCase> cases;
  for (const GemmData& data : structured_data) cases.push_back({cube(8192), data});
  run_gemm_cases<double>(cases, report);
}

void mixed_suite(const Report& report) {
  std::vector<GemmCase> cases;
  for (const MatmulShape& shape : mixed_shapes) cases.push_back({shape});
  run_in_both_types(cases, report);
}

void drawn_suite(const Report& report, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::vector<GemmCase> cases;
  while (cases.size() < 60) {
    const MatmulShape shape = drawn_shape(engine, 6, 14);
    if (2 * shape.m * shape.n * shape.k >= 1'000'000'000)
      cases.push_back({.shape = shape, .names_transposes = true});
  }
  run_in_both_types(cases, report);
}

void batched_suite(const Report& report) { run_in_both_types(square_batches(), report); }

void drawn_batched_suite(const Report& report, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::vector<GemmCase> cases;
  while (cases.size() < 60) {
    const MatmulShape shape = drawn_shape(engine, 3, 10);
    const std::size_t largest = std::max({shape.m * shape.n, shape.m * shape.k, shape.k * shape.n});
    cases.push_back(
        {.shape = shape, .batch = log_uniform(engine, 21, 25) / largest, .names_transposes = true});
  }
  run_in_both_types(cases, report);
}

}  // namespace ptxrt::bench

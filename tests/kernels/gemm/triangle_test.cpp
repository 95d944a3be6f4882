// Products that compute one triangle of C, which SYRK asks for on Hopper.
#include "gemm/products.hpp"
#include "gemm/src/manifest.hpp"
#include "kernels/cholesky/factors.hpp"
#include "kernels/emulated/hopper.hpp"
#include "kernels/gemm/products.hpp"

namespace ptxrt::test {
namespace {

using ops::gemm::Part;

/// With an Inf in `a`, the guards send part of the work to their fallbacks.
template <Real T>
void expect_only_the_triangle(const Context& context, const Variant& variant, Part part,
                              const Matrix<T>& a, double beta) {
  const std::size_t n = a.rows;
  const auto b = small_integers<T>(a.columns, n, 2);
  const auto before = small_integers<T>(n, n, 3);
  const auto c = context.upload(before.values);
  const auto device_a = context.upload(a.values);
  const auto device_b = context.upload(b.values);
  ops::gemm::Products(context, {.variant = variant})
      .queue_checked({.type = ops::data_type_of<T>,
                      .shape = {n, n, a.columns},
                      .batch = {},
                      .part = part,
                      .a = device_a.template as<const std::byte>(),
                      .b = device_b.template as<const std::byte>(),
                      .c = c.template as<std::byte>()},
                     {.alpha = 2, .beta = beta});
  const std::vector<T> after = c.download();
  for (std::size_t e = 0; e < after.size(); ++e) {
    const auto [i, j] = std::pair(e / n, e % n);
    double wanted = before(i, j);
    if (part == Part::upper ? i <= j : j <= i) {
      wanted *= beta;
      for (std::size_t k = 0; k < a.columns; ++k) wanted += 2 * a(i, k) * b(k, j);
    }
    if (std::isnan(wanted) && std::isnan(after[e])) continue;
    ASSERT_EQ(after[e], wanted) << "C(" << i << ", " << j << ") of order " << n;
  }
}

template <Real T>
void expect_triangles(const Context& context, std::initializer_list<MatmulShape> sizes) {
  int tried = 0;
  for (const Variant& variant : Blas(context).variants<T>()) {
    if (!ops::gemm::kernel_of(variant).folds) continue;
    SCOPED_TRACE(to_string(variant));
    for (const MatmulShape& shape : sizes) {
      auto a = small_integers<T>(shape.n, shape.k, 1);
      const bool starts_upper = ++tried % 2 == 0;
      expect_only_the_triangle(context, variant, starts_upper ? Part::upper : Part::lower, a, 0);
      for (std::size_t i = 0; i < 130; ++i) a(i, 0) = INFINITY;
      expect_only_the_triangle(context, variant, starts_upper ? Part::lower : Part::upper, a, -3);
    }
  }
  EXPECT_GT(tried, 0);
}

using TrianglesOnHopper = OnHopper;
using TrianglesOnGpu = OnGpu;

// Order 260 has an odd number of tiles, and ends within the second block of 128 x 256 tiles.
TEST_F(TrianglesOnHopper, EveryVariantWritesOnlyItsTriangle) {
  expect_triangles<float>(hopper(), {{.n = 260, .k = 8}});
  expect_triangles<double>(hopper(), {{.n = 132, .k = 8}});
}

TEST_F(TrianglesOnGpu, EveryVariantWritesOnlyItsTriangle) {
  if (!gpu().device().has(Feature::wgmma)) GTEST_SKIP() << "only Hopper's kernels take a triangle";
  const std::initializer_list<MatmulShape> sizes{{.n = 260, .k = 900},
                                                 {.n = 515, .k = 70},
                                                 {.n = 768, .k = 64},
                                                 {.n = 1024, .k = 20},
                                                 {.n = 2181, .k = 9}};
  expect_triangles<float>(gpu(), sizes);
  expect_triangles<double>(gpu(), sizes);
}

}  // namespace
}  // namespace ptxrt::test

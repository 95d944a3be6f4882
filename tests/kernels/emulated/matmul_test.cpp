// Every matmul variant of an H100, on the emulator and under its sanitizer.
#include <cmath>
#include <set>

#include "kernels/emulated/hopper.hpp"
#include "kernels/gemm/exact_product.hpp"
#include "kernels/gemm/products.hpp"

namespace ptxrt::test {
namespace {

using MatmulOnHopper = OnHopper;

/// The shapes that a variant takes: several ragged tiles and a long K, or for the kernels of narrow
/// products, a single row and a single column.
template <Real T>
std::vector<MatmulShape> shapes_taken(const Context& context, const Variant& variant) {
  const auto taken = [&](std::vector<MatmulShape> shapes) {
    std::erase_if(shapes, [&](const MatmulShape& shape) {
      try {
        const Matmul<T> planned(context, shape, {.variant = variant});
        return false;
      } catch (const Error&) {
        return true;
      }
    });
    return shapes;
  };
  const auto shapes = taken({{131, 133, 70}, {20, 36, 440}});
  return shapes.empty() ? taken({{1, 301, 77}, {44, 1, 600}}) : shapes;
}

template <Real T>
void expect_exact(const Context& context, const Variant& variant) {
  SCOPED_TRACE(to_string(variant));
  const Blas blas(context, {.variant = variant});
  const auto shapes = shapes_taken<T>(context, variant);
  EXPECT_FALSE(shapes.empty());
  for (const MatmulShape& sizes : shapes) {
    // Rows that are aligned take the vector and TMA paths, and the others their fallbacks.
    MatmulShape aligned = sizes;
    aligned.lda = (sizes.k + 4) / 4 * 4;
    aligned.ldb = aligned.ldc = (sizes.n + 4) / 4 * 4;
    EXPECT_TRUE(ExactProduct<T>(aligned).on_device(
        context,
        [&](const auto& a, const auto& b, const auto& c) { blas.matmul(aligned, a, b, c); }));
    const auto expect_exact_with_factors = [&](const MatmulShape& shape, std::size_t offset) {
      const auto multiply = [&](const auto& a, const auto& b, const auto& c) {
        blas.matmul(shape, a, b, c, {.alpha = 2, .beta = -3});
      };
      EXPECT_TRUE(ExactProduct<T>(shape, 2, -3).on_device(context, multiply, offset));
    };
    expect_exact_with_factors(laid_out(sizes, 3, 3), 1);
    if (variant.text("KERNEL") != "fed_mma") continue;
    MatmulShape transposed = laid_out(sizes, 3, 0);  // Only this kernel's TMA loads those.
    transposed.lda += transposed.lda % 2;
    expect_exact_with_factors(transposed, 0);
  }
}

TEST_F(MatmulOnHopper, EveryFloatVariantIsExactOnIntegers) {
  for (const Variant& variant : Blas(hopper()).variants<float>())
    expect_exact<float>(hopper(), variant);
}

TEST_F(MatmulOnHopper, EveryDoubleVariantIsExactOnIntegers) {
  for (const Variant& variant : Blas(hopper()).variants<double>())
    expect_exact<double>(hopper(), variant);
}

// These kernels copy a line from the aligned address before it. The gaps are finite here, since
// the fallback would repair what a NaN spoils.
TEST_F(MatmulOnHopper, StreamedFloatsMayStartAnywhereInTheirVectors) {
  for (const char* variant :
       {"KERNEL=fused", "KERNEL=streamed STREAM=a", "KERNEL=streamed STREAM=b"}) {
    const Blas blas(hopper(), {.variant = Variant::parse(variant)});
    for (unsigned layout = 0; layout < 8; ++layout) {
      const std::size_t gap = layout / 2;
      const std::size_t offset = (gap + 1 + layout % 2) % 4;
      const MatmulShape shape = laid_out({130, 130, 66}, 1 + layout % 2, gap);
      ExactProduct<float> product(shape);
      for (auto* values : {&product.a, &product.b})
        std::ranges::replace_if(
            *values, [](float value) { return std::isnan(value); }, 1000.0F);
      const auto multiply = [&](const auto& a, const auto& b, const auto& c) {
        blas.matmul(shape, a, b, c);
      };
      EXPECT_TRUE(product.on_device(hopper(), multiply, offset)) << variant << ", gap " << gap;
    }
  }
}

// The second half of this tile lies wholly outside B, whose unaligned rows must not be read there.
TEST_F(MatmulOnHopper, PackingReadsNothingForATileOfPadding) {
  const MatmulShape shape{9, 7, 70};
  const Matmul<float> plan(hopper(), shape,
                           {.variant = Variant::parse("KERNEL=split COLUMNS=256")});
  EXPECT_TRUE(ExactProduct<float>(shape).on_device(hopper(), plan));
}

// The wide chunk is in the strip for two of these, and in the scaled tile for the third.
TEST_F(MatmulOnHopper, OneWideChunkAmongPlainOnesIsWithinTheBound) {
  const MatmulShape shape{20, 24, 256};
  for (const char* variant :
       {"KERNEL=fused", "KERNEL=streamed STREAM=a", "KERNEL=streamed STREAM=b"}) {
    for (std::size_t k = 7; k < shape.k; k += 64) {
      auto a = random_matrix<float>(shape.m, shape.k, 1);
      auto b = random_matrix<float>(shape.k, shape.n, 2);
      a(5, k) = 1e7F;
      b(k, 3) = 0;
      SCOPED_TRACE(testing::Message() << variant << ", k = " << k);
      constexpr std::size_t cap = 140000;  // Four scaled tiles then leave no room for split-K.
      expect_right(hopper(), a, b,
                   {.variant = Variant::parse(variant), .max_workspace_bytes = cap});
    }
  }
}

TEST_F(MatmulOnHopper, TheTextbookKernelsAreRight) {
  for (const MatmulKernel kernel : {MatmulKernel::naive, MatmulKernel::tiled}) {
    expect_right<float>(hopper(), {35, 41, 37}, {.kernel = kernel});
    expect_right<double>(hopper(), {35, 41, 37}, {.kernel = kernel});
  }
}

/// Values that differ little within a row of A or a column of B, and greatly between them.
std::pair<Matrix<float>, Matrix<float>> graded_operands(const MatmulShape& shape) {
  auto [a, b] = biased_operands(shape).front();
  const auto grade = [](std::size_t line) { return static_cast<int>(line * 37 % 81) - 40; };
  for (std::size_t i = 0; i < a.values.size(); ++i)
    a.values[i] = std::ldexp(a.values[i], grade(i / shape.k));
  for (std::size_t i = 0; i < b.values.size(); ++i)
    b.values[i] = std::ldexp(b.values[i], grade(i % shape.n));
  return {a, b};
}

/// Data on which truncation adds up, data that needs a scale for each row, and data that the guards
/// of the FP16 split must catch.
std::vector<std::pair<Matrix<float>, Matrix<float>>> hard_operands(const MatmulShape& shape) {
  auto operands = biased_operands(shape);
  operands.resize(2);
  operands.push_back(graded_operands(shape));
  auto& [a, b] = operands.emplace_back(random_matrix<float>(shape.m, shape.k, 3),
                                       random_matrix<float>(shape.k, shape.n, 4));
  for (std::size_t i = 0; i < a.values.size(); ++i)
    a.values[i] = std::ldexp(a.values[i], static_cast<int>(i * 37 % 61) - 30);
  for (std::size_t i = 0; i < b.values.size(); ++i)
    b.values[i] = std::ldexp(b.values[i], 30 - static_cast<int>(i / shape.n * 37 % 61));
  a.values.back() = INFINITY;
  b.values.front() = NAN;
  return operands;
}

TEST_F(MatmulOnHopper, EveryFloatVariantIsWithinItsBoundOnHardData) {
  for (const Variant& variant : Blas(hopper()).variants<float>()) {
    SCOPED_TRACE(to_string(variant));
    for (const auto& [a, b] : hard_operands(shapes_taken<float>(hopper(), variant).back()))
      expect_right(hopper(), a, b, {.variant = variant});
  }
}

// One tiny value makes a scaled tile wide. The streamed operand has a large value that meets
// only zeros, so the sums come from its smallest values, whose high parts underflow when divided.
TEST_F(MatmulOnHopper, AWideTileIsWithinTheBoundAtAnyRangeOfTheStrip) {
  constexpr std::size_t side = 24;
  for (const std::size_t k : {64, 200}) {
    for (int binades = 12; binades <= 24; ++binades) {
      auto [wide, streamed] = biased_operands({side, side, k}).front();
      for (float& value : wide.values) value += 1;
      for (float& value : streamed.values) value += 1;
      for (std::size_t i = 0; i < side; ++i) {
        for (std::size_t first = 0; first < k; first += 64) {
          wide(i, first) = 0;
          wide(i, first + 1) *= 0x1p-25F;
          streamed(first, i) = std::ldexp(streamed(first, i), binades);
        }
      }
      SCOPED_TRACE(testing::Message() << "k = " << k << ", binades = " << binades);
      for (const char* variant : {"KERNEL=resident STREAM=b", "KERNEL=streamed STREAM=b"})
        expect_right(hopper(), wide, streamed, {.variant = Variant::parse(variant)});
    }
  }
}

// Each of the three blocks has several jobs, and quits after its first.
TEST_F(MatmulOnHopper, ProducersStopConvertingOnHopelessData) {
  const auto [a, b] = hard_operands({130, 520, 130}).back();
  for (const char* variant : {"KERNEL=fused", "KERNEL=overlapped", "KERNEL=resident STREAM=b",
                              "KERNEL=streamed STREAM=a", "KERNEL=streamed STREAM=b"})
    expect_right(hopper(), a, b, {.variant = Variant::parse(variant)});
}

TEST_F(MatmulOnHopper, TheVariantsIncludeThoseForTensorCoresAndTma) {
  std::set<std::string> kernels;
  const Blas blas(hopper());
  for (const auto& variants : {blas.variants<float>(), blas.variants<double>()}) {
    for (const Variant& variant : variants) kernels.insert(variant.text("KERNEL"));
  }
  EXPECT_THAT(kernels, testing::IsSupersetOf({"split", "resident", "fed_mma", "fed_fma", "mma"}));
}

}  // namespace
}  // namespace ptxrt::test

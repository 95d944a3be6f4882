// The results of Lapack's routines, with every option, on both sides of each change of kernel.
#include <cmath>
#include <cstring>

#include "lapack_checks.hpp"
#include "matrix/lapack.hpp"
#include "matrix/positive_definite.hpp"
#include "matrix/residual.hpp"

namespace ptxrt::test {
namespace {

constexpr std::array uplos{Uplo::upper, Uplo::lower};
constexpr std::array other_triangles{OtherTriangle::keep, OtherTriangle::zero,
                                     OtherTriangle::mirror};

class LapackResults : public OnBothDevices {
 protected:
  using Sizes = std::vector<std::array<std::size_t, 3>>;

  /// The small sizes, and on a GPU the large ones too.
  static Sizes sizes(Sizes small, const Sizes& large) {
    if (GetParam() == Where::gpu) small.insert(small.end(), large.begin(), large.end());
    return small;
  }

  /// The layouts take turns, so that each meets each option.
  Layout next_layout() { return layouts.at((turn_ + turn_ / 6) % layouts.size()); }

  [[nodiscard]] std::string trace(const std::array<std::size_t, 3>& size) {
    return testing::PrintToString(size) + ", turn " + std::to_string(++turn_);
  }

 private:
  std::size_t turn_ = 0;
};
PTXRT_ON_BOTH_DEVICES(LapackResults);

TEST_P(LapackResults, PotrfIsExactOnIntegers) {
  for (const auto& size :
       sizes({{1, 3}, {8, 17}, {9, 9}, {32, 5}, {33, 2}, {130, 1}},
             {{16, 5001}, {64, 900}, {200, 150}, {700, 3}, {1100, 1}, {5130, 1}})) {
    for (const Uplo uplo : uplos) {
      for (const OtherTriangle other : other_triangles) {
        if (size[0] > 5000 && (other != OtherTriangle::keep || uplo == Uplo::upper)) continue;
        SCOPED_TRACE(trace(size));
        expect_exact_potrf(gpu(), {size[0], size[1], uplo, other}, next_layout());
      }
    }
  }
}

TEST_P(LapackResults, PotrsIsExactOnIntegers) {
  for (const auto& size :
       sizes({{1, 1, 1}, {5, 2, 19}, {16, 3, 9}, {31, 33, 2}, {64, 1, 3}, {66, 17, 2}},
             {{32, 1, 999}, {200, 1, 300}, {200, 16, 300}, {130, 70, 200}, {600, 1000, 2}})) {
    for (const Uplo uplo : uplos) {
      for (const bool transpose_b : {false, true}) {
        SCOPED_TRACE(trace(size));
        expect_exact_potrs(gpu(), {size[0], size[1], size[2], uplo, transpose_b}, next_layout());
      }
    }
  }
}

TEST_P(LapackResults, TrsmIsExactOnIntegers) {
  for (const auto& size : sizes({{1, 2, 3}, {20, 35, 2}, {67, 40, 1}},
                                {{1, 700, 2}, {600, 2001, 1}, {130, 520, 3}, {500, 301, 12}})) {
    for (unsigned options = 0; options < 16; ++options) {
      SCOPED_TRACE(trace(size));
      expect_exact_trsm(
          gpu(),
          {size[0], size[1], size[2], (options & 1U) != 0 ? TrsmSide::right : TrsmSide::left,
           uplos.at(options / 2 % 2), (options & 4U) != 0, (options & 8U) != 0},
          next_layout(), options % 3 == 0 ? 1 : -2);
    }
  }
}

TEST_P(LapackResults, TrsmUpdatesByProductsBeyondItsLeaves) {
  const std::size_t columns = GetParam() == Where::gpu ? 8400 : 66;
  expect_exact_trsm(gpu(), {.m = 520, .n = columns, .transpose_a = true}, Layout::pointers, 2);
  expect_exact_trsm(gpu(), {.m = columns, .n = 520, .side = TrsmSide::right, .uplo = Uplo::lower},
                    Layout::gaps, 2);
}

TEST_P(LapackResults, SyrkIsExactOnIntegers) {
  for (const auto& size :
       sizes({{1, 1, 1}, {9, 0, 2}, {35, 20, 3}}, {{300, 300, 2}, {1536, 20, 2}, {1600, 130, 1}})) {
    for (unsigned options = 0; options < 12; ++options) {
      SCOPED_TRACE(trace(size));
      expect_exact_syrk(gpu(),
                        {size[0], size[1], size[2], uplos.at(options % 2), (options & 2U) != 0,
                         other_triangles.at(options / 4)},
                        next_layout(), options % 3 == 0 ? SyrkCall{} : SyrkCall{-2, 3});
    }
  }
}

TEST_P(LapackResults, PotriIsExactOnIntegers) {
  for (const auto& size : sizes({{1, 2}, {13, 5}, {70, 1}}, {{600, 2}, {1100, 1}})) {
    for (const Uplo uplo : uplos) {
      for (const OtherTriangle other : other_triangles) {
        SCOPED_TRACE(trace(size));
        expect_exact_potri(gpu(), {size[0], size[1], uplo, other}, next_layout());
      }
    }
  }
}

TEST_P(LapackResults, PotriSkipsTheZerosOfALargeInverseFactor) {
  expect_exact_potri(gpu(), {GetParam() == Where::gpu ? 2600U : 520U}, Layout::dense);
}

TEST_P(LapackResults, ABadMatrixHarmsNoOther) {
  for_both_types([&]<class T>(T) {
    for (const std::size_t n : {6, 30, 70}) {
      const ExactFactor<T> exact(n);
      Matrices<T> given(5, exact.a);
      given[0](n - 1, n - 1) = -1;
      given[2](1, 3) = NAN;
      given[3](4, 4) = INFINITY;
      const DeviceBatch<T> a(gpu(), given);
      const auto pivots = gpu().template allocate<int>(5);
      const auto logs = gpu().template allocate<double>(5);
      const Lapack<T> lapack(gpu());
      lapack.potrf({.n = n, .batch = 5, .other = OtherTriangle::zero}, a.argument(),
                   {pivots, logs});
      EXPECT_THAT(pivots.download(), ElementsAre(n, 0, 4, 5, 0));
      const auto number = testing::Gt(0);
      const auto nan = testing::IsNan();
      EXPECT_THAT(logs.download(), ElementsAre(nan, number, nan, nan, number));

      const auto x = small_integers<T>(n, 4);
      const DeviceBatch<T> b(gpu(), Matrices<T>(5, exact.times(x)));
      lapack.potrs({n, 4, 5}, a.argument(), b.argument());
      for (const std::size_t good : {1, 4}) {
        EXPECT_TRUE(same(a.download()[good].values, exact.u));
        EXPECT_TRUE(same(b.download()[good].values, x));
      }
    }
  });
}

TEST_P(LapackResults, SubnormalPivotsAreFactored) {
  const auto a = gpu().upload(std::vector<float>{0x1p-140F, 0x1p-140F, 0, 0x5p-140F});
  Lapack<float>(gpu()).potrf({2}, a);
  EXPECT_THAT(a.download(), ElementsAre(0x1p-70F, 0x1p-70F, 0, 0x1p-69F));
}

/// LAPACK's tests divide a residual by n u, and accept up to 30.
TEST_P(LapackResults, HardMatricesHaveSmallResiduals) {
  for_both_types([&]<class T>(T) {
    const Lapack<T> lapack(gpu());
    const double roundoff = std::numeric_limits<T>::epsilon() / 2;
    for (const auto& size : sizes({{29, 3}, {67, 3}}, {{1100, 300}})) {
      const auto [n, columns, unused] = size;
      for (const auto& kind : matrix::trial_kinds<T>()) {
        SCOPED_TRACE(testing::Message() << kind.name << " " << n);
        const Matrix<T> given = kind.make(n, {});
        Matrix<T> theirs = given;
        ASSERT_FALSE(factor_by_lapack(theirs));
        const DeviceBatch<T> a(gpu(), {given, given});
        lapack.potrf({.n = n, .batch = 2, .other = OtherTriangle::zero}, a.argument());
        EXPECT_LE(factor_residual(given, a.download()[1]),
                  2 * std::max(factor_residual(given, theirs), roundoff));

        const auto sides = matrix::random_matrix<T>(n, columns, 1);
        const DeviceBatch<T> b(gpu(), {sides, sides});
        lapack.potrs({n, columns, 2}, a.argument(), b.argument());
        EXPECT_LE(matrix::product_residual<T>(given, b.download()[1], &sides), 2 * roundoff);

        lapack.potri({.n = n, .batch = 2, .other = OtherTriangle::mirror}, a.argument());
        EXPECT_LE(matrix::product_residual<T>(given, a.download()[1], nullptr), 4 * roundoff);
      }
    }
  });
}

// The last few elements of a rising matrix make its whole residual, so one matrix says little.
TEST_P(LapackResults, TheUpdateOfALaterTileAddsLittleToTheResidual) {
  for_both_types([&]<class T>(T) {
    const Lapack<T> lapack(gpu());
    constexpr std::size_t orders = 12;
    double squares = 0;
    for (std::size_t n = 100; n < 100 + orders; ++n) {
      const auto given = matrix::graded(matrix::gram_matrix<T>(n, 1e3, 1), 1e-3, 1e3);
      const DeviceBatch<T> a(gpu(), {given});
      lapack.potrf({.n = n, .other = OtherTriangle::zero}, a.argument());
      squares += std::pow(factor_residual(given, a.download()[0]), 2);
    }
    EXPECT_LE(std::sqrt(squares / orders), std::numeric_limits<T>::epsilon());
  });
}

TEST(InverseCheck, FindsOneWrongElementOfAGradedMatrix) {
  const Context emulator(Device::emulator());
  const auto a = matrix::graded(matrix::gram_matrix<float>(20, 100, 1), 1e-6, 1e6);
  const DeviceBatch<float> memory(emulator, {a});
  const Lapack<float> lapack(emulator);
  lapack.potrf({20}, memory.argument());
  lapack.potri({.n = 20, .other = OtherTriangle::mirror}, memory.argument());
  Matrix<float> inverse = memory.download()[0];
  EXPECT_LE(inverse_error_ratio(a, inverse), 1);
  inverse(19, 19) *= 1.001F;
  EXPECT_GT(inverse_error_ratio(a, inverse), 1);
}

using LapackOnGpu = OnGpu;

/// Small enough for compute-sanitizer.
TEST_F(LapackOnGpu, EachKernelTakesARaggedShapeOnTheGpu) {
  for (const std::size_t n : {7, 13, 30, 133}) {
    expect_exact_potrf(gpu(), {n, 5, Uplo::lower, OtherTriangle::zero}, Layout::pointers);
    for (const std::size_t columns : {1, 19})
      expect_exact_potrs(gpu(), {n, columns, 3}, Layout::gaps);
  }
  expect_exact_potrs(gpu(), {70, 70, 90}, Layout::gaps);
  expect_exact_potrs(gpu(), {133, 120, 60}, Layout::gaps);
  expect_exact_potri(gpu(), {133}, Layout::gaps);
  const ExactFactor<double> exact(3);
  EXPECT_TRUE(Lapack<double>(gpu())
                  .posv_mixed({3, 3}, gpu().upload(exact.a.values), gpu().upload(exact.u.values))
                  .refined);
}

/// A = UᵀU for a U of ones is min(i, j) + 1, which takes no product to make.
TEST_F(LapackOnGpu, AVeryLargeMatrixIsFactoredByHalves) {
  constexpr std::size_t n = 12401;
  Matrix<double> a(n, n);
  for (std::size_t i = 0; i < n; ++i) std::fill_n(&a(i, 0), i + 1, -7.0);
  for (std::size_t i = 0; i < n; ++i) std::fill_n(&a(i, i), n - i, static_cast<double>(i + 1));
  const auto memory = gpu().upload(a.values);
  Lapack<double>(gpu()).potrf({n}, memory);
  for (std::size_t i = 0; i < n; ++i) std::fill_n(&a(i, i), n - i, 1.0);
  const std::vector<double> found = memory.download();
  EXPECT_EQ(std::memcmp(found.data(), a.values.data(), memory.size_bytes()), 0);
}

}  // namespace
}  // namespace ptxrt::test

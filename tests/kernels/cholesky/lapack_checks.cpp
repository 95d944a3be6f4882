#include "lapack_checks.hpp"

#include <cmath>

#include "matrix/verify.hpp"

namespace ptxrt::test {
namespace {

constexpr std::size_t batch_margin = 64;

template <Real T>
Matrix<T> exact_product(const Matrix<T>& a, const Matrix<T>& b, double factor = 1) {
  Matrix<T> product = matrix::converted<T>(reference_product(a, b));
  for (T& value : product.values) value *= static_cast<T>(factor);
  return product;
}

/// `make(seed)` for each matrix of a batch. A large batch repeats seven different ones.
template <class Make>
auto batch_of(std::size_t count, Make make) {
  std::vector<decltype(make(0))> all;
  for (std::size_t i = 0; i < count; ++i) all.push_back(i < 7 ? make(i) : all[i - 7]);
  return all;
}

/// Like same(), for a batch, and with NaN equal to NaN.
template <Real T>
testing::AssertionResult all_same(const Matrices<T>& actual, const Matrices<T>& expected) {
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const Matrix<T>& wanted = expected[index];
    for (std::size_t i = 0; i < wanted.values.size(); ++i) {
      const T found = actual[index].values[i];
      if (found == wanted.values[i] || (std::isnan(found) && std::isnan(wanted.values[i])))
        continue;
      return testing::AssertionFailure()
             << "in " << sizeof(T) << "-byte matrix " << index << ", (" << i / wanted.columns
             << ", " << i % wanted.columns << ") is " << found << ", not " << wanted.values[i];
    }
  }
  return testing::AssertionSuccess();
}

/// A factor whose inverse is exact and dense: ones on the diagonal, and 1 or -1 beside it.
template <Real T>
std::pair<Matrix<T>, Matrix<T>> bidiagonal_and_inverse(std::size_t n, std::size_t seed) {
  const auto signs = matrix::random_matrix<T>(n, 1, seed);
  Matrix<T> u(n, n);
  Matrix<T> inverse(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    u(i, i) = inverse(i, i) = 1;
    if (i + 1 < n) u(i, i + 1) = std::copysign(T{1}, signs(i, 0));
    for (std::size_t j = i + 1; j < n; ++j)
      inverse(i, j) = -inverse(i, j - 1) * std::copysign(T{1}, signs(j - 1, 0));
  }
  return {u, inverse};
}

}  // namespace

template <Real T>
DeviceBatch<T>::DeviceBatch(const Context& context, const Matrices<T>& matrices, Layout layout)
    : layout_(layout),
      count_(matrices.size()),
      rows_(matrices.at(0).rows),
      columns_(matrices[0].columns),
      pitch_(columns_ + (layout == Layout::dense ? 0 : 3)),
      stride_(rows_ * pitch_ + (layout == Layout::dense ? 0 : 5)) {
  std::vector<T> all(count_ * stride_ + 2 * batch_margin, NAN);
  for (std::size_t index = 0; index < count_; ++index) {
    for (std::size_t i = 0; i < rows_; ++i)
      std::copy_n(matrices[index].values.data() + i * columns_, columns_,
                  &all[start_of(index) + i * pitch_]);
  }
  all_ = context.upload(all);
  std::vector<T*> pointers(count_);
  for (std::size_t index = 0; index < count_; ++index)
    pointers[index] = all_.data() + start_of(index);
  pointers_ = context.upload(pointers);
}

template <Real T>
std::size_t DeviceBatch<T>::start_of(std::size_t index) const {
  return batch_margin + (layout_ == Layout::dense ? 0 : 1) +
         (layout_ == Layout::pointers ? count_ - 1 - index : index) * stride_;
}

template <Real T>
LapackMatrix<T> DeviceBatch<T>::argument() const {
  if (layout_ == Layout::pointers) return {pointers_, pitch_};
  const View<T> memory = all_.subview(start_of(0), count_ * stride_);
  return layout_ == Layout::dense ? LapackMatrix<T>(memory)
                                  : LapackMatrix<T>(memory, pitch_, stride_);
}

template <Real T>
Matrices<T> DeviceBatch<T>::download() const {
  std::vector<T> all = all_.download();
  Matrices<T> matrices(count_, {rows_, columns_});
  for (std::size_t index = 0; index < count_; ++index) {
    for (std::size_t i = 0; i < rows_; ++i) {
      T* const row = &all[start_of(index) + i * pitch_];
      std::copy_n(row, columns_, matrices[index].values.data() + i * columns_);
      std::fill_n(row, columns_, NAN);
    }
  }
  EXPECT_TRUE(std::ranges::all_of(all, [](T value) { return std::isnan(value); }));
  return matrices;
}

template <Real T>
Matrix<T> stored(const Matrix<T>& upper, Uplo uplo, OtherTriangle other) {
  Matrix<T> result = upper;
  for (std::size_t i = 0; i < upper.rows; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      // NaN shows a read, and a number shows a write that adds to it or moves it.
      const T junk = (i + 2 * j) % 3 == 0 ? static_cast<T>(i * 97 + j) + T{0.5} : NAN;
      result(i, j) = other == OtherTriangle::keep ? junk : 0;
      if (other == OtherTriangle::mirror) result(i, j) = upper(j, i);
    }
  }
  return uplo == Uplo::upper ? result : transposed(result);
}

void expect_exact_potrf(const Context& context, const PotrfShape& shape, Layout layout) {
  for_both_types([&]<class T>(T) {
    Matrices<T> given;
    Matrices<T> wanted;
    for (const auto& exact :
         batch_of(shape.batch, [&](auto seed) { return ExactFactor<T>(shape.n, seed); })) {
      given.push_back(stored(exact.a, shape.uplo));
      wanted.push_back(stored(exact.u, shape.uplo, shape.other));
    }
    const DeviceBatch<T> a(context, given, layout);
    const auto pivots = context.allocate<int>(shape.batch);
    const auto logs = context.allocate<double>(shape.batch);
    Lapack<T>(context).potrf(shape, a.argument(), {pivots, logs});
    EXPECT_TRUE(all_same(a.download(), wanted));
    EXPECT_THAT(pivots.download(), testing::Each(0));
    double log = 0;
    for (std::size_t i = 0; i < shape.n; ++i) log += 2 * std::log(double{wanted[0](i, i)});
    EXPECT_THAT(logs.download(), testing::Each(testing::DoubleNear(log, 1e-12 * log)));
  });
}

void expect_exact_potrs(const Context& context, const PotrsShape& shape, Layout layout) {
  for_both_types([&]<class T>(T) {
    Matrices<T> factors;
    Matrices<T> sides;
    Matrices<T> wanted;
    const auto as_given = [&](const Matrix<T>& b) { return shape.transpose_b ? transposed(b) : b; };
    for (const auto& exact :
         batch_of(shape.batch, [&](auto seed) { return ExactFactor<T>(shape.n, seed); })) {
      const auto x = small_integers<T>(shape.n, shape.columns, wanted.size());
      factors.push_back(stored(exact.u, shape.uplo));
      sides.push_back(as_given(exact.times(x)));
      wanted.push_back(as_given(x));
    }
    const DeviceBatch<T> u(context, factors, layout);
    const DeviceBatch<T> b(context, sides, layout);
    Lapack<T>(context).potrs(shape, u.argument(), b.argument());
    EXPECT_TRUE(all_same(b.download(), wanted));
    EXPECT_TRUE(all_same(u.download(), factors));
  });
}

void expect_exact_potri(const Context& context, const PotrfShape& shape, Layout layout) {
  for_both_types([&]<class T>(T) {
    Matrices<T> factors;
    Matrices<T> wanted;
    for (std::size_t seed = 0; seed < shape.batch; ++seed) {
      const auto [u, inverse] = bidiagonal_and_inverse<T>(shape.n, seed);
      factors.push_back(stored(u, shape.uplo));
      wanted.push_back(
          stored(exact_product(inverse, transposed(inverse)), shape.uplo, shape.other));
    }
    const DeviceBatch<T> a(context, factors, layout);
    Lapack<T>(context).potri(shape, a.argument());
    EXPECT_TRUE(all_same(a.download(), wanted));
  });
}

void expect_exact_trsm(const Context& context, const TrsmShape& shape, Layout layout,
                       double alpha) {
  const bool is_left = shape.side == TrsmSide::left;
  const std::size_t order = is_left ? shape.m : shape.n;
  for_both_types([&]<class T>(T) {
    Matrices<T> triangles;
    Matrices<T> sides;
    Matrices<T> wanted;
    for (std::size_t seed = 0; seed < shape.batch; ++seed) {
      Matrix<T> u = ExactFactor<T>(order, seed).u;
      triangles.push_back(stored(u, shape.uplo));
      for (std::size_t i = 0; i < order && shape.unit_diagonal; ++i) {
        triangles.back()(i, i) = NAN;
        u(i, i) = 1;
      }
      if ((shape.uplo == Uplo::lower) != shape.transpose_a) u = transposed(u);
      wanted.push_back(small_integers<T>(shape.m, shape.n, seed + 9));
      const Matrix<T>& x = wanted.back();
      sides.push_back(is_left ? exact_product(u, x, 1 / alpha) : exact_product(x, u, 1 / alpha));
    }
    const DeviceBatch<T> a(context, triangles, layout);
    const DeviceBatch<T> b(context, sides, layout);
    Lapack<T>(context).trsm(shape, a.argument(), b.argument(), {alpha});
    EXPECT_TRUE(all_same(b.download(), wanted));
    EXPECT_TRUE(all_same(a.download(), triangles));
  });
}

void expect_exact_syrk(const Context& context, const SyrkShape& shape, Layout layout,
                       const SyrkCall& call) {
  for_both_types([&]<class T>(T) {
    Matrices<T> factors;
    Matrices<T> given;
    Matrices<T> wanted;
    for (std::size_t seed = 0; seed < shape.batch; ++seed) {
      const auto a = small_integers<T>(shape.n, shape.k, seed);
      factors.push_back(shape.transpose_a ? transposed(a) : a);
      Matrix<T> before = small_integers<T>(shape.n, shape.n, seed + 9);
      Matrix<T> after = exact_product(a, transposed(a), call.alpha);
      for (std::size_t i = 0; i < after.values.size(); ++i)
        after.values[i] += static_cast<T>(call.beta) * before.values[i];
      if (call.beta == 0) std::ranges::fill(before.values, NAN);
      given.push_back(stored(before, shape.uplo));
      wanted.push_back(stored(after, shape.uplo, shape.other));
    }
    const DeviceBatch<T> a(context, factors, layout);
    const DeviceBatch<T> c(context, given, layout);
    Lapack<T>(context).syrk(shape, a.argument(), c.argument(), call);
    EXPECT_TRUE(all_same(c.download(), wanted));
  });
}

#define PTXRT_INSTANTIATE(T)     \
  template class DeviceBatch<T>; \
  template Matrix<T> stored(const Matrix<T>&, Uplo, OtherTriangle)
PTXRT_INSTANTIATE(float);
PTXRT_INSTANTIATE(double);
#undef PTXRT_INSTANTIATE

}  // namespace ptxrt::test

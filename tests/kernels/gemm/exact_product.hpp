// A product of small integers, which every kernel must get exactly, stored in any layout.
#pragma once

#include <cmath>
#include <random>

#include "common/devices.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::test {

/// The gaps between rows hold NaN: reading one spoils the result, and writing one is seen.
template <Real T>
class ExactProduct {
 public:
  ExactProduct(const MatmulShape& shape, double alpha = 1, double beta = 0) : shape_(shape) {
    const auto [m, n, k, transpose_a, transpose_b, lda, ldb, ldc] = shape;
    const auto left = integers(m * k);
    const auto right = integers(k * n);
    const auto old = beta != 0 ? integers(m * n) : std::vector<T>(m * n, NAN);
    std::vector<T> result(m * n);
    for (std::size_t i = 0; i < m * k; ++i)
      add_row(result.data() + i / k * n, left[i], right.data() + i % k * n);
    for (std::size_t i = 0; i < m * n; ++i)
      result[i] = static_cast<T>(alpha * result[i] + (beta != 0 ? beta * old[i] : 0));
    a = store(left, m, k, transpose_a, lda);
    b = store(right, k, n, transpose_b, ldb);
    c = store(old, m, n, false, ldc);
    expected_ = store(result, m, n, false, ldc);
  }

  /// Runs `multiply(a, b, c)` on copies that start `offset` elements into their allocations.
  template <class Multiply>
  testing::AssertionResult on_device(const Context& context, const Multiply& multiply,
                                     std::size_t offset = 0) const {
    const auto upload = [&](const std::vector<T>& values) {
      View<T> view = context.allocate<T>(values.size() + offset).subview(offset);
      view.upload(values);
      return view;
    };
    const View<T> result = upload(c);
    multiply(upload(a), upload(b), result);
    context.synchronize();
    return is(result.download());
  }

  [[nodiscard]] testing::AssertionResult is(std::span<const T> result) const {
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      if (result[i] == expected_[i] || (std::isnan(result[i]) && std::isnan(expected_[i])))
        continue;
      return testing::AssertionFailure()
             << shape_.m << "x" << shape_.n << "x" << shape_.k << (shape_.transpose_a ? " At" : "")
             << (shape_.transpose_b ? " Bt" : "") << ", ldc " << shape_.ldc << ": C[" << i
             << "] is " << result[i] << ", not " << expected_[i];
    }
    return testing::AssertionSuccess();
  }

  std::vector<T> a;
  std::vector<T> b;
  std::vector<T> c;

 private:
  std::vector<T> integers(std::size_t count) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(engine_() % 15) - 7;
    return values;
  }

  void add_row(T* sums, T factor, const T* row) const {
    for (std::size_t j = 0; j < shape_.n; ++j) sums[j] += factor * row[j];
  }

  static std::vector<T> store(const std::vector<T>& values, std::size_t rows, std::size_t columns,
                              bool transposed, std::size_t pitch) {
    if (values.empty()) return {};
    if (pitch == 0) pitch = transposed ? rows : columns;
    const auto place = [&](std::size_t i) {
      return transposed ? i % columns * pitch + i / columns : i / columns * pitch + i % columns;
    };
    std::vector<T> stored(place(values.size() - 1) + 1, NAN);
    for (std::size_t i = 0; i < values.size(); ++i) stored[place(i)] = values[i];
    return stored;
  }

  MatmulShape shape_;
  std::minstd_rand engine_{shape_.m + shape_.k};
  std::vector<T> expected_;
};

/// With the transposes that the two bits of `transposes` say, and `gap` elements after each row.
inline MatmulShape laid_out(MatmulShape shape, unsigned transposes, std::size_t gap) {
  shape.transpose_a = (transposes & 1U) != 0;
  shape.transpose_b = (transposes & 2U) != 0;
  shape.lda = (shape.transpose_a ? shape.m : shape.k) + gap;
  shape.ldb = (shape.transpose_b ? shape.k : shape.n) + gap;
  shape.ldc = shape.n + gap;
  return shape;
}

}  // namespace ptxrt::test

// Type-erased storage of a matrix's values, so that each reader is compiled once and not per type.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "matrix/numbers.hpp"

namespace ptxrt::matrix {

struct Shape {
  std::size_t rows = 0;
  std::size_t columns = 0;

  [[nodiscard]] std::size_t count() const { return rows * columns; }
};

/// Whether the shape's counts of elements and of bytes fit in std::size_t.
inline bool is_countable(Shape shape) {
  constexpr std::size_t most = std::size_t{1} << 48U;
  return shape.rows <= most && shape.columns <= (shape.rows == 0 ? most : most / shape.rows);
}

/// Asks for transparent huge pages. With small pages, page faults take a quarter of the reading
/// time.
void prefer_huge_pages(void* start, std::size_t bytes);

/// The values that a reader fills, row by row.
class Elements {
 public:
  Elements() = default;
  Elements(const Elements&) = delete;
  Elements(Elements&&) = delete;
  Elements& operator=(const Elements&) = delete;
  Elements& operator=(Elements&&) = delete;
  virtual ~Elements() = default;

  [[nodiscard]] virtual ElementType type() const = 0;

  virtual void reserve(std::size_t count) = 0;
  virtual NumberProblem append(std::string_view text) = 0;

  /// Resizes the storage to `count` zeros, and returns its bytes.
  virtual std::span<char> make_zeros(std::size_t count) = 0;
  virtual NumberProblem parse(std::size_t index, std::string_view text) = 0;
  virtual NumberProblem set(std::size_t index, long double value) = 0;
  [[nodiscard]] virtual long double get(std::size_t index) const = 0;
};

template <class T>
class ElementsOf final : public Elements {
 public:
  explicit ElementsOf(std::vector<T>& values) : values_(values) {}

  [[nodiscard]] ElementType type() const override { return ElementType::of<T>(); }

  void reserve(std::size_t count) override {
    values_.reserve(count);
    prefer_huge_pages(values_.data(), count * sizeof(T));
  }
  NumberProblem append(std::string_view text) override {
    return parse_value(text, values_.emplace_back());
  }

  std::span<char> make_zeros(std::size_t count) override {
    reserve(count);
    values_.resize(count);
    return {reinterpret_cast<char*>(values_.data()), count * sizeof(T)};
  }
  NumberProblem parse(std::size_t index, std::string_view text) override {
    return parse_value(text, values_[index]);
  }
  NumberProblem set(std::size_t index, long double value) override {
    return narrow(value, values_[index]);
  }
  [[nodiscard]] long double get(std::size_t index) const override { return values_[index]; }

  [[nodiscard]] T at(std::size_t index) const { return values_[index]; }
  [[nodiscard]] T last() const { return values_.back(); }

 private:
  std::vector<T>& values_;
};

/// The matrix that a writer is given.
struct MatrixView {
  Shape shape;
  ElementType type;
  std::string_view bytes;
  std::function<void(std::string& text, std::size_t index)> append_element;
  std::optional<std::size_t> batch{};  ///< The number of matrices, if `shape` has several.
};

}  // namespace ptxrt::matrix

#pragma once

#include "elements.hpp"
#include "matrix/files.hpp"
#include "text_reader.hpp"

namespace ptxrt::matrix {

/// One file on its way into a matrix: where its values, its notes and its errors go.
class Reading {
 public:
  Reading(std::filesystem::path path, Elements& elements, const ReadOptions& options);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Elements& elements() const { return elements_; }

  [[noreturn]] void fail(Place place, std::string_view problem) const;
  void note(std::size_t line, std::string_view text) const;

  /// Refuses a shape whose size in bytes would overflow.
  void require_countable(Shape shape, Place place) const;

  /// Refuses a shape that is too large for the memory.
  void require_room(Shape shape, Place place) const;
  [[nodiscard]] std::size_t most_elements() const { return most_elements_; }

  /// Says that the file holds values of this type exactly.
  void stored_as(ElementType type) const;

  void append(const Cell& cell) const { accept(cell, elements_.append(cell.text)); }
  void put(std::size_t index, const Cell& cell) const {
    accept(cell, elements_.parse(index, cell.text));
  }

  [[noreturn]] void refuse(const Cell& cell, NumberProblem problem) const;

 private:
  void accept(const Cell& cell, NumberProblem problem) const {
    if (problem != NumberProblem::none) refuse(cell, problem);
    if (options_.digits != nullptr) options_.digits->observe(cell.text);
  }

  std::filesystem::path path_;
  Elements& elements_;
  const ReadOptions& options_;
  std::size_t most_elements_;
};

}  // namespace ptxrt::matrix

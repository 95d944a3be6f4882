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

  /// Acts on the elements. The usual types are spared virtual calls, each of which costs as much
  /// as parsing a short number.
  template <class Action>
  NumberProblem visit(Action action) const {
    if (floats_ != nullptr) return action(*floats_);
    return doubles_ != nullptr ? action(*doubles_) : action(elements_);
  }

  /// `number` is the cell's text, with a point for a decimal comma.
  void append(const Cell& cell, std::string_view number) const {
    accept(cell, number, visit([&](auto& elements) { return elements.append(number); }));
  }
  void put(std::size_t index, const Cell& cell) const {
    accept(cell, cell.text,
           visit([&](auto& elements) { return elements.parse(index, cell.text); }));
  }

  [[noreturn]] void refuse(const Cell& cell, NumberProblem problem) const;

 private:
  void accept(const Cell& cell, std::string_view number, NumberProblem problem) const {
    if (problem != NumberProblem::none) refuse(cell, problem);
    if (options_.digits != nullptr) options_.digits->observe(number);
  }

  std::filesystem::path path_;
  Elements& elements_;
  ElementsOf<float>* floats_ = dynamic_cast<ElementsOf<float>*>(&elements_);
  ElementsOf<double>* doubles_ = dynamic_cast<ElementsOf<double>*>(&elements_);
  const ReadOptions& options_;
  std::size_t most_elements_;
};

}  // namespace ptxrt::matrix

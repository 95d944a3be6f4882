#pragma once

#include "byte_source.hpp"
#include "elements.hpp"
#include "matrix/files.hpp"
#include "text_reader.hpp"

namespace ptxrt::matrix {

/// The state of reading one file: the destination of its values, its notes and its errors.
class ReadState {
 public:
  ReadState(std::filesystem::path path, Elements& elements, const ReadOptions& options);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Elements& elements() const { return elements_; }
  [[nodiscard]] const TableOptions& table_options() const { return options_.table; }

  [[nodiscard]] bool takes_batches() const { return options_.batch != nullptr; }
  void note_batch(std::size_t count) const { *options_.batch = count; }

  /// The extension that names the format: ".csv" for "a.CSV" and for "a.csv.gz".
  [[nodiscard]] std::string extension() const;
  [[nodiscard]] bool is_gzipped() const { return support::extension_of(path_) == ".gz"; }

  [[nodiscard]] std::size_t decompressed_limit_bytes() const {
    return options_.decompressed_limit_bytes;
  }

  /// Appends what is left of `source` to `bytes`, unless the memory cannot hold it.
  void append_rest(ByteSource& source, std::string& bytes) const;

  [[noreturn]] void fail(TextLocation location, std::string_view problem) const;
  void note(std::size_t line, std::string_view text) const;

  /// Refuses a shape whose size in bytes would overflow.
  void require_countable(Shape shape, TextLocation location) const;

  /// Refuses a shape that is too large for the memory.
  void require_room(Shape shape, TextLocation location) const;
  [[nodiscard]] std::size_t most_elements() const { return most_elements_; }

  /// Records that the file stores values of this type exactly.
  void stored_as(ElementType type) const;

  /// Notes that `what` is rounded to the elements' type. `line` is 0 in a binary file.
  void note_rounding(std::size_t line, std::string_view what) const;

  /// Calls `action` on the elements. Floats and doubles are passed by their concrete type, since a
  /// virtual call costs as much as parsing a short number.
  template <class Action>
  NumberProblem visit(Action action) const {
    if (floats_ != nullptr) return action(*floats_);
    return doubles_ != nullptr ? action(*doubles_) : action(elements_);
  }

  /// Parses and appends a value. `number` is the cell's text, with a point for any decimal comma.
  void append(const Cell& cell, std::string_view number) const {
    store(
        cell, number, [&](auto& elements) { return elements.append(number); },
        [&] { return floats_->last(); });
  }
  void put(std::size_t index, const Cell& cell) const {
    store(
        cell, cell.text, [&](auto& elements) { return elements.parse(index, cell.text); },
        [&] { return floats_->at(index); });
  }

  [[noreturn]] void refuse(const Cell& cell, NumberProblem problem) const;

 private:
  /// Stores a value by calling `parse` on the elements. For floats, `parsed` returns the stored
  /// value.
  template <class Parse, class Parsed>
  void store(const Cell& cell, std::string_view number, Parse parse, Parsed parsed) const {
    const NumberProblem problem = visit(parse);
    if (problem != NumberProblem::none) refuse(cell, problem);
    if (!observes_numbers_) return;
    if (options_.digits != nullptr) options_.digits->observe(number);
    // A float keeps any number of up to four characters.
    if (watches_digits_ && number.size() > 4) watch_digits(cell, number, parsed());
  }

  /// Notes the first number that has more digits than a float keeps.
  void watch_digits(const Cell& cell, std::string_view number, float value) const;

  std::filesystem::path path_;
  Elements& elements_;
  ElementsOf<float>* floats_ = dynamic_cast<ElementsOf<float>*>(&elements_);
  ElementsOf<double>* doubles_ = dynamic_cast<ElementsOf<double>*>(&elements_);
  const ReadOptions& options_;
  std::size_t most_elements_;
  mutable bool watches_digits_ = floats_ != nullptr;
  bool observes_numbers_ = watches_digits_ || options_.digits != nullptr;
};

}  // namespace ptxrt::matrix

#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "byte_source.hpp"

namespace ptxrt::matrix {

class ReadState;

/// A position in a text file. Line and column count from 1; 0 means unknown.
struct TextLocation {
  std::size_t line = 0;
  std::size_t column = 0;
};

/// What stands between two separators, without the blanks and the quotes around it.
struct Cell {
  std::string_view text;  ///< Valid until the reader moves on.
  TextLocation location;
};

/// The number of skipped lines of one kind, and the line number of the first.
struct SkippedLines {
  std::size_t count = 0;
  std::size_t first = 0;

  void add(std::size_t line) {
    if (count++ == 0) first = line;
  }
};

/// Whether `line` opens a Matrix Market file.
bool is_banner(std::string_view line);

/// Reads a text file cell by cell through a small buffer, however long its lines are. It skips a
/// byte-order mark, accepts LF, CRLF and CR, and converts UTF-16.
class TextReader {
 public:
  /// The initial separator, which stands for any run of spaces and tabs.
  static constexpr char blanks = ' ';

  TextReader(ByteSource source, const ReadState& state);

  /// A look-ahead: an independent reader of the next 128 KiB.
  [[nodiscard]] TextReader look_ahead();

  void separate_by(char separator);
  [[nodiscard]] char separator() const { return separator_; }

  /// Moves to the start of the next line that is neither blank nor a comment, if there is one.
  bool next_line();

  /// The next cell of the line; nullopt at its end. A trailing separator adds no empty cell.
  std::optional<Cell> next_cell();

  /// Whether the last character read is a separator other than a blank.
  [[nodiscard]] bool follows_separator() const {
    return separator() != blanks && position_ != 0 && buffer_[position_ - 1] == separator();
  }

  /// Whether the next cell opens with a double quote.
  bool is_at_quote() {
    skip_padding();
    return buffer_[position_] == '"';
  }

  /// Moves past the comments at the start of the file, and returns them.
  std::vector<std::string> leading_comments();

  /// As much of the rest of the line as is in the buffer.
  [[nodiscard]] std::string_view rest_of_line() const;

  [[nodiscard]] TextLocation location() const {
    return {line_, dropped_ + position_ - line_start_ + 1};
  }
  [[nodiscard]] const SkippedLines& comments() const { return comments_; }

  /// False if the file is too short for this many cells. Always true for a pipe.
  [[nodiscard]] bool may_hold(std::size_t cells) const;

  /// The fraction of the file that has been read; nullopt for a pipe.
  [[nodiscard]] std::optional<double> progress() const;

 private:
  enum class Role : char { text, padding, separator, line_end };

  static constexpr std::size_t longest_cell = 4096;

  TextReader() = default;

  [[nodiscard]] Role role_at(std::size_t at) const {
    return roles_[static_cast<unsigned char>(buffer_[at])];
  }

  /// Refills the buffer, dropping the consumed bytes. Returns false at the end of the file.
  bool refill();
  void skip_padding();
  void finish_line();

  std::optional<std::string_view> take_quoted();
  std::string_view take_plain();
  [[noreturn]] void refuse_long_cell() const;

  std::string name_;
  std::optional<ByteSource> file_;  ///< nullopt once the whole file has been read.
  std::optional<std::size_t> file_bytes_;
  std::array<Role, 256> roles_{};
  char separator_ = blanks;

  std::string buffer_;
  std::size_t position_ = 0;
  std::size_t dropped_ = 0;  ///< The bytes that came before the buffer.
  std::size_t line_start_ = 0;
  std::size_t line_ = 1;
  bool in_line_ = false;
  SkippedLines comments_;
};

// The functions that run for every cell are inline.

/// Skips blanks, and refills so that a whole cell is in the buffer. The string's final NUL ends the
/// inner loop.
inline void TextReader::skip_padding() {
  do {
    while (role_at(position_) == Role::padding) ++position_;
  } while (buffer_.size() - position_ <= 2 * longest_cell && refill());
}

inline std::string_view TextReader::take_plain() {
  const Role last_inside = separator_ == blanks ? Role::text : Role::padding;
  const std::size_t start = position_;
  std::size_t end = start;
  while (end < buffer_.size() && role_at(end) <= last_inside) ++end;
  if (end - start > longest_cell) refuse_long_cell();
  position_ = end;
  while (end > start && role_at(end - 1) == Role::padding) --end;
  return {&buffer_[start], end - start};
}

[[gnu::always_inline]] inline std::optional<Cell> TextReader::next_cell() {
  skip_padding();
  if (position_ == buffer_.size() || role_at(position_) == Role::line_end) return std::nullopt;
  const TextLocation start = location();
  const auto quoted = buffer_[position_] == '"' ? take_quoted() : std::nullopt;
  const std::string_view text = quoted ? *quoted : take_plain();
  if (role_at(position_) == Role::separator) ++position_;
  return Cell{text, start};
}

}  // namespace ptxrt::matrix

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/files.hpp"

namespace ptxrt::matrix {

/// A run of characters between blanks.
struct Word {
  std::string_view text;  ///< Valid until the next word is read.
  std::size_t line;
  std::size_t column;
};

/// Reads a text file word by word through a small buffer, however long its lines are. It passes
/// over a byte-order mark, takes LF, CRLF or CR as a line's end, and converts UTF-16.
class WordReader {
 public:
  explicit WordReader(const std::filesystem::path& path);

  std::optional<Word> next();

  /// Nothing for a pipe.
  [[nodiscard]] std::optional<std::size_t> file_bytes() const { return file_.size(); }

 private:
  /// Drops what has been read and reads more. False at the end of the file.
  bool refill();

  std::string name_;
  support::InputFile file_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::size_t line_ = 1;
  std::size_t column_ = 1;
  bool after_return_ = false;
};

}  // namespace ptxrt::matrix

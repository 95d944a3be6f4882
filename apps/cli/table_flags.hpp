#pragma once

#include "command.hpp"
#include "matrix/files.hpp"

namespace ptxrt::cli {

/// --header-lines, --index-columns and --decimal-mark, for every command that reads matrix files.
/// Each takes VALUE for all tables, or FILE=VALUE for one, and may be repeated.
class TableFlags {
 public:
  void declare(Options& options);

  /// The options for reading the file `path`. Throws an Error of kind usage if a flag's value is
  /// bad. `how_to_keep_precision` is the advice in a note about rounding to f32.
  [[nodiscard]] matrix::ReadOptions for_file(
      const std::string& path,
      std::string_view how_to_keep_precision = "--dtype f64 keeps more digits") const;

  /// For a command that reads no file: throws if a flag was given, and suggests `input_option`.
  void require_unused(std::string_view input_option) const;

 private:
  std::vector<std::string> header_lines_;
  std::vector<std::string> index_columns_;
  std::vector<std::string> decimal_marks_;
};

}  // namespace ptxrt::cli

#pragma once

#include <map>

#include "ptxrt/toolchain/compile.hpp"

namespace ptxrt::detail {

/// The text of the source lines that line information points to.
class SourceLines {
 public:
  /// `source` is the inspected source, if there is one. It must outlive this object.
  explicit SourceLines(const std::optional<Source>& source) : source_(source) {}

  /// The line, without the white space around it; empty if its file cannot be read.
  std::string_view at(const Origin& origin);

 private:
  [[nodiscard]] std::string read(const std::string& file) const;

  struct File {
    std::string text;
    std::vector<std::string_view> lines;
  };

  const std::optional<Source>& source_;
  std::map<std::string, File> files_;
};

}  // namespace ptxrt::detail

#pragma once

#include "common/common.hpp"
#include "matrix/files.hpp"

namespace ptxrt::test {

using matrix::Matrix;

template <class T = double>
Matrix<T> matrix_of(std::size_t rows, std::size_t columns, std::initializer_list<T> values) {
  Matrix<T> result(rows, columns);
  result.values = values;
  return result;
}

/// A file of one name, which is given one content after another and read.
class SampleFile {
 public:
  explicit SampleFile(const char* name) : name_(name) {}

  template <class T = double>
  Matrix<T> read(std::string_view content) {
    notes.clear();
    digits = {};
    const auto keep = [this](const std::string& note) { notes.push_back(without_folder(note)); };
    return matrix::read_matrix<T>(folder_.write(name_, content),
                                  {&digits, keep, limit_bytes, decompressed_limit_bytes, table});
  }

  template <class T = double>
  std::string refusal(std::string_view content) {
    return without_folder(message_of([&] { return read<T>(content); }));
  }

  std::size_t limit_bytes = matrix::host_memory_bytes();
  std::size_t decompressed_limit_bytes = std::size_t{1} << 30U;
  matrix::TableOptions table;
  std::vector<std::string> notes;
  matrix::Digits digits;

 private:
  [[nodiscard]] std::string without_folder(const std::string& message) const {
    return message.substr(folder_.path().string().size() + 1);
  }

  ScratchFolder folder_;
  std::string name_;
};

/// Content, and how the message about it starts.
struct Case {
  std::string_view content;
  const char* message;
};

inline void expect_refusals(const char* name, std::initializer_list<Case> cases) {
  SampleFile file(name);
  for (const auto& [content, message] : cases) {
    EXPECT_THAT(file.refusal(content), testing::StartsWith(message)) << content;
  }
}

inline std::string in_utf16(std::string_view ascii, bool little_endian = true) {
  std::string bytes = little_endian ? "\xFF\xFE" : "\xFE\xFF";
  for (const char c : ascii) bytes += {little_endian ? c : '\0', little_endian ? '\0' : c};
  return bytes;
}

}  // namespace ptxrt::test

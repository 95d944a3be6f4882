#include <algorithm>
#include <cmath>

#include "fuzz/invariants.hpp"
#include "fuzz/readers.hpp"
#include "matrix/files.hpp"

namespace ptxrt::test {
namespace {

/// The limit on a matrix's size, since a short sparse file may validly describe a huge matrix.
constexpr std::size_t limit_bytes = std::size_t{1} << 16U;

template <class T>
matrix::Matrix<T> read_checked(const std::filesystem::path& path) {
  const auto check_note = [&](const std::string& note) {
    require(note.starts_with(path.string()), "a note names the file");
    require(std::ranges::none_of(note, [](unsigned char c) { return c < ' '; }),
            "no control codes get through");
  };
  matrix::Digits digits;
  auto read = matrix::read_matrix<T>(path, {&digits, check_note, limit_bytes});
  require(read.values.size() == read.rows * read.columns, "the values fill the shape");
  require(read.values.size() * sizeof(T) <= limit_bytes, "the limit holds");
  require(digits.rounding(1) >= 0, "rounding is a distance");
  return read;
}

template <class T>
bool reads_and_writes_back(const std::filesystem::path& path) {
  matrix::Matrix<T> first;
  if (!accepted(path.string(), [&] { first = read_checked<T>(path); })) return false;
  const auto copy = path.parent_path() / ("copy" + path.extension().string());
  matrix::MatrixWriter(copy).write(first);
  const auto second = read_checked<T>(copy);
  const auto same = [](T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  require(first.rows == second.rows && std::ranges::equal(first.values, second.values, same),
          "what is written reads back");
  return true;
}

bool exercise_matrix(std::string_view name, std::string_view bytes) {
  static const support::TemporaryFolder folder;
  support::write_file(folder / name, bytes);
  reads_and_writes_back<std::int16_t>(folder / name);
  return reads_and_writes_back<double>(folder / name);
}

}  // namespace

bool exercise_raw(std::string_view bytes) { return exercise_matrix("input.raw", bytes); }
bool exercise_csv(std::string_view bytes) { return exercise_matrix("input.csv", bytes); }
bool exercise_mtx(std::string_view bytes) { return exercise_matrix("input.mtx", bytes); }
bool exercise_npy(std::string_view bytes) { return exercise_matrix("input.npy", bytes); }

}  // namespace ptxrt::test

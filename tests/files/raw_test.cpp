#include <cmath>

#include "common/common.hpp"
#include "matrix/files.hpp"

namespace ptxrt::test {
namespace {

using matrix::Matrix;

template <class T = float>
Matrix<T> read(const std::string& content, const char* name = "m.raw") {
  const ScratchFolder folder;
  return matrix::read_matrix<T>(folder.write(name, content));
}

template <class T = float>
std::string refusal(const std::string& content) {
  return message_of([&] { return read<T>(content); });
}

TEST(MatrixFiles, EveryWayOfSavingGivesTheSameMatrix) {
  const auto plain = read("2 2\n1 2.5\n-3 400\n");
  EXPECT_THAT(plain.values, ElementsAre(1, 2.5, -3, 400));
  for (const char* content :
       {"2 2\n1 2.5\n-3 400", "\uFEFF2 2\r\n1 2.5 \r\n-3 400\r\n\r\n", "2 2\r1 2.5\r-3 400\r",
        "\n 2\t2 \n\n1\t2.5   -3\n400\n", "2 2\n+1. .25E1 -3.000 4D+2\n"}) {
    EXPECT_EQ(read(content), plain) << content;
  }
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string_view("2 2\r\n1 2.5\r\n-3 400\r\n")) utf16 += {c, '\0'};
  EXPECT_EQ(read(utf16, "M.DAT"), plain);
}

TEST(MatrixFiles, OneNumberIsAColumnAndARowStaysARow) {
  EXPECT_EQ(read("3\n1\n2\n3\n").rows, 3);
  EXPECT_EQ(read("1 3\n1 2 3\n").rows, 1);
  EXPECT_EQ(read("0 3\n").columns, 3);
}

TEST(MatrixFiles, SpecialValuesAndUnderflowAreRead) {
  const auto values = read("4\ninf -Inf nan 1e-60").values;
  EXPECT_THAT(values, ElementsAre(INFINITY, -INFINITY, testing::IsNan(), 0));
  EXPECT_THAT(read<std::int8_t>("3\n-128 +5 1.0e2").values, ElementsAre(-128, 5, 100));
}

TEST(MatrixFiles, NothingIsMisreadInSilence) {
  EXPECT_THAT(refusal(""), HasSubstr("the file is empty"));
  EXPECT_THAT(refusal("1.5 2\n3 4\n"), HasSubstr("m.raw:1:1: the first line must be the shape"));
  EXPECT_THAT(refusal("1 2 3\n4 5 6\n"), HasSubstr("m.raw:1:5: the first line must be the shape"));
  EXPECT_THAT(refusal("-1 2\n"), HasSubstr("must be the shape"));
  EXPECT_THAT(refusal("1 2\r\n\r\n1,5 2"), HasSubstr("m.raw:3:1: '1,5' is not a number"));
  EXPECT_THAT(refusal("1\n1e39"), HasSubstr("1e39 does not fit in f32"));
  EXPECT_THAT(refusal<int>("1\n1.5"), HasSubstr("1.5 does not fit in i32"));
  EXPECT_THAT(refusal<unsigned>("1\n-1"), HasSubstr("-1 does not fit in u32"));
  EXPECT_THAT(refusal("1\n" + std::string(1000000, 'x')), HasSubstr("xxx...' is not a number"));
  EXPECT_THAT(refusal("1000000 1000000\n1\n"), HasSubstr("too few values"));
  EXPECT_THAT(refusal("4294967296 4294967296\n"), HasSubstr("more than any memory holds"));
  EXPECT_THAT(message_of([] { return read("1\n2\n", "m.csv"); }), HasSubstr("use one of .raw"));
}

template <class T>
void expect_round_trip() {
  auto original = matrix::random_matrix<T>(3, 40000, 1);  // rows longer than the reader's buffer
  original.values[0] = std::numeric_limits<T>::denorm_min();
  original.values[1] = std::numeric_limits<T>::lowest();
  const ScratchFolder folder;
  matrix::MatrixWriter(folder / "m.raw").write(original);
  EXPECT_TRUE(matrix::read_matrix<T>(folder / "m.raw") == original);
}

TEST(MatrixFiles, WhatIsWrittenReadsBackExactly) {
  expect_round_trip<float>();
  expect_round_trip<double>();
}

TEST(MatrixFiles, WritingKeepsALinkAndThePermissions) {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  fs::permissions(folder.write("real.raw", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real.raw", folder / "link.raw");
  matrix::MatrixWriter(folder / "link.raw").write(Matrix<float>(1, 1));
  EXPECT_EQ(folder.read("real.raw"), "1 1\n0\n");
  EXPECT_EQ(fs::status(folder / "real.raw").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

}  // namespace
}  // namespace ptxrt::test

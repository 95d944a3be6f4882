#include <cmath>

#include "files/sample_file.hpp"

namespace ptxrt::test {
namespace {

TEST(RawFiles, EveryWayOfSavingGivesTheSameMatrix) {
  const auto plain = matrix_of(2, 2, {1., 2.5, -3., 400.});
  SampleFile file("M.DAT");
  for (const char* content :
       {"2 2\n1 2.5\n-3 400", "\uFEFF2 2\r\n1 2.5 \r\n-3 400\r\n\r\n\x1A", "2 2\r1 2.5\r-3 400\r",
        "\n 2\t2 \n\n1\t2.5   -3 400\n", "2 2\n+1. .25E1\n-3.000 4D+2\n",
        "# a\n2 2\n\"1\"\n2.5\n% b\n-3\n400"}) {
    EXPECT_EQ(file.read(content), plain) << content;
    EXPECT_THAT(file.notes, IsEmpty()) << content;
  }
  EXPECT_EQ(file.read(in_utf16("2 2\r\n1 2.5\r\n-3 400\r\n")), plain);
}

TEST(RawFiles, OneNumberIsAColumnAndARowStaysARow) {
  SampleFile file("m.raw");
  EXPECT_EQ(file.read("3\n1\n2\n3\n").rows, 3);
  EXPECT_EQ(file.read("1 3\n1 2 3\n").rows, 1);
  EXPECT_EQ(file.read("0 3\n").columns, 3);
}

TEST(RawFiles, SpecialValuesAndUnderflowAreRead) {
  SampleFile file("m.raw");
  EXPECT_THAT(file.read<float>("4\ninf -Inf nan 1e-60").values,
              ElementsAre(INFINITY, -INFINITY, testing::IsNan(), 0));
  EXPECT_THAT(file.read<std::int8_t>("3\n-128 +5 1.0e2").values, ElementsAre(-128, 5, 100));
}

TEST(RawFiles, ATitleAndLinesThatAreNotRowsAreReported) {
  SampleFile file("m.raw");
  EXPECT_EQ(file.read<int>("Matrix A\n2 3\n1 2\n3 4\n5 6\n"), matrix_of(2, 3, {1, 2, 3, 4, 5, 6}));
  EXPECT_THAT(file.notes,
              ElementsAre("m.raw:1: skipped the title 'Matrix A'",
                          HasSubstr("m.raw:3: the line has 2 values, but a row has 3")));
}

TEST(RawFiles, NothingIsMisreadInSilence) {
  expect_refusals(
      "m.raw",
      {{"", "m.raw: the file is empty"},
       {std::string("\0\0\x80?", 4), "m.raw: the file is not text"},
       {"1.5 2\n3 4\n", "m.raw:1:1: the first line must be the shape"},
       {"1 2 3\n4 5 6\n", "m.raw:1:5: the first line must be the shape"},
       {"-1 2\n", "m.raw:1:1: the first line must be the shape"},
       {"two 2\n1 2\n3 4\n", "m.raw:1:1: the first line must be the shape"},
       {"1 2\r\n\r\n1,5 2", "m.raw:3:1: '1,5' is not a number"},
       {"1\n#N/A\n1", "m.raw:2:1: '#N/A' is not a number"},
       {"1\n" + std::string(1000000, 'x'), "m.raw:2:1: 'xxx"},
       {"2 2\n1\n3 4\n", "m.raw:2:2: too few values: the header says 2 x 2 = 4, but there are"},
       {"1 1\n1 2\n", "m.raw:2:3: too many values"},
       {"1000000 1000000\n1\n", "m.raw:1: too few values"},
       {"4294967296 4294967296\n", "m.raw:1: 4294967296 x 4294967296 is more than any memory"}});
  SampleFile file("m.raw");
  EXPECT_EQ(file.refusal<float>("1\n1e39"), "m.raw:2:1: 1e39 does not fit in f32");
  EXPECT_EQ(file.refusal<int>("1\n1.5"), "m.raw:2:1: 1.5 does not fit in i32");
  EXPECT_EQ(file.refusal<unsigned>("1\n-1"), "m.raw:2:1: -1 does not fit in u32");
}

}  // namespace
}  // namespace ptxrt::test

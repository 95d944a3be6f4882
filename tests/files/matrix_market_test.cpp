#include <numeric>

#include "files/sample_file.hpp"

namespace ptxrt::test {
namespace {

std::string market(const char* kind, const char* body) {
  return std::string("%%MatrixMarket matrix ") + kind + "\n" + body;
}

TEST(MatrixMarket, AnArrayIsListedColumnByColumn) {
  SampleFile file("m.mtx");
  EXPECT_EQ(file.read(market("array real general", "2 3\n1\n4\n2\n5\n3\n6.5\n")),
            matrix_of(2, 3, {1., 2., 3., 4., 5., 6.5}));
  EXPECT_EQ(file.read<int>(market("array integer symmetric", "3 3\n1\n2\n3\n4\n5\n6\n")),
            matrix_of(3, 3, {1, 2, 3, 2, 4, 5, 3, 5, 6}));
  EXPECT_EQ(file.read<int>(market("array real skew-symmetric", "3 3\n1\n2\n3\n")),
            matrix_of(3, 3, {0, -1, -2, 1, 0, -3, 2, 3, 0}));
}

TEST(MatrixMarket, CoordinatesAreMirroredOnlyIfTheBannerSaysSo) {
  SampleFile file("m.mtx");
  const auto read = [&](const char* kind, const char* body) {
    return file.read<int>(market(kind, body)).values;
  };
  EXPECT_THAT(read("coordinate real general", "2 2 2\n2 1 7\n1 1 3"), ElementsAre(3, 0, 7, 0));
  EXPECT_THAT(read("coordinate real symmetric", "2 2 2\n2 1 7\n1 1 3"), ElementsAre(3, 7, 7, 0));
  EXPECT_THAT(read("coordinate real symmetric", "2 2 1\n1 2 7"), ElementsAre(0, 7, 7, 0));
  EXPECT_THAT(read("coordinate integer skew-symmetric", "2 2 2\n2 1 7\n2 2 0"),
              ElementsAre(0, -7, 7, 0));
  EXPECT_THAT(read("coordinate pattern symmetric", "2 2 2\n2 1\n2 2"), ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(read("coordinate real general", "1 3 0"), ElementsAre(0, 0, 0));
}

TEST(MatrixMarket, SpellingAndTheNameDoNotMatter) {
  const std::string content =
      "\r\n%%MatrixMarket  MATRIX\tCoordinate Real General\r\n%MatrixMarket by hand\r\n\r\n 1 2 "
      "2\r\n"
      "1\t2 +.25D1 \r\n% b\r\n  1 1 -1E0\r\n\r\n";
  for (const char* name : {"M.MTX", "m.dat", "m"}) {
    EXPECT_EQ(SampleFile(name).read("\uFEFF" + content), matrix_of(1, 2, {-1., 2.5})) << name;
    EXPECT_EQ(SampleFile(name).read(in_utf16(content)), matrix_of(1, 2, {-1., 2.5})) << name;
  }
}

TEST(MatrixMarket, OnlyRealValuesAreRounded) {
  SampleFile file("m.mtx");
  file.read(market("coordinate real general", "1000 1 1\n1000 1 2.50"));
  EXPECT_DOUBLE_EQ(file.digits.rounding(2.5), 0.005);
  file.read(market("array integer general", "1 1\n12345678"));
  EXPECT_EQ(file.digits.rounding(12345678), 0);
}

TEST(MatrixMarket, ABadHeaderIsRefusedByName) {
  expect_refusals(
      "m.mtx",
      {{"", "m.mtx: the file is empty"},
       {"1 1\n1\n", "m.mtx:1:1: the banner is missing"},
       {market("array complex general", "1 1\n1 0"), "m.mtx:1:29: complex matrices are not"},
       {"%%MatrixMarket vector array real general", "m.mtx:1:16: the banner's object is 'vector'"},
       {market("array real", "1 1\n1"), "m.mtx:1:33: the banner's symmetry is ''"},
       {market("array pattern general", "1 1\n"), "m.mtx:1: a pattern needs coordinates"},
       {market("array real general", ""), "m.mtx: the line of 'rows columns' is missing"},
       {market("array real general", "1 1 1\n1 1 5"), "m.mtx:2:5: '1' is one too many"},
       {market("array real general", "-1 1\n"), "m.mtx:2:1: '-1' is not a count"},
       {market("array real symmetric", "2 1\n1\n2"), "m.mtx:2: a matrix with a symmetry must be"},
       {market("array real general", "9999 9999\n1"), "m.mtx:2: too few entries"},
       {market("coordinate real general", "9 9 80\n"), "m.mtx:2: too few entries"},
       {market("coordinate real general", "9999999 9999999 0"),
        "m.mtx:2: 9999999 x 9999999 values of f64 take"},
       {market("coordinate real general", "4294967296 4294967296 0"),
        "m.mtx:2: 4294967296 x 4294967296 is more than any memory holds"}});
}

TEST(MatrixMarket, ABadEntryIsRefusedWithItsPlace) {
  const auto general = [](const char* body) { return market("coordinate real general", body); };
  expect_refusals(
      "m.mtx",
      {{general("2 2 1\n0 1 5"), "m.mtx:3:1: row 0 is not between 1 and 2"},
       {general("2 2 1\n1 3 5"), "m.mtx:3:3: column 3 is not between 1 and 2"},
       {general("2 2 1\n1.5 1 5"), "m.mtx:3:1: '1.5' is not a count or an index"},
       {general("2 2 1\n1 1 x"), "m.mtx:3:5: 'x' is not a number"},
       {general("2 2 2\n1 1\n2 2 5"), "m.mtx:3:4: the line ends early"},
       {general("2 2 1\n1 1 5 6"), "m.mtx:3:7: '6' is one too many"},
       {general("2 2 2\n1 1 5"), "m.mtx:3: too few entries: the header promises 2, but there are"},
       {general("2 2 1\n1 1 5\n2 2 5"), "m.mtx:4:1: too many entries"},
       {general("2 2 2\n1 2 0\n1 2 5"), "m.mtx:4:1: entry (1, 2) is given twice; add"},
       {market("coordinate real symmetric", "2 2 2\n2 1 5\n1 2 5"),
        "m.mtx:4:1: entry (1, 2) is given twice, or with its mirror image"},
       {market("coordinate real skew-symmetric", "2 2 1\n1 1 5"), "m.mtx:3:5: a skew-symmetric"},
       {market("array integer general", "1 1\n1.5"), "m.mtx:3:1: the banner says integer"},
       {market("array real general", "2 2\n1 2\n3 4"), "m.mtx:3:3: '2' is one too many"}});
  EXPECT_EQ(SampleFile("m.mtx").refusal<unsigned>(market("array real skew-symmetric", "2 2\n5")),
            "m.mtx:3:1: the negative of 5 does not fit in u32");
}

TEST(MatrixMarket, PublishedMatricesAreReadAsSciPyReadsThem) {
  const auto data = support::environment("PTXRT_TEST_DATA");
  if (!data) GTEST_SKIP() << "PTXRT_TEST_DATA is not set";
  const auto expect = [&](const char* name, std::size_t order, double first_row_sum, double sum) {
    const auto read = matrix::read_matrix<double>(*data + "/mtx/" + name);
    ASSERT_EQ(read.values.size(), order * order) << name;
    const double* values = read.values.data();
    EXPECT_NEAR(std::reduce(values, values + order), first_row_sum, 1e-4) << name;
    EXPECT_NEAR(std::reduce(values, values + order * order), sum, 1e-4) << name;
  };
  expect("1138_bus.mtx", 1138, 1460.03121, 1460.04027);
  expect("LFAT5.mtx", 14, -91.89648, 12581499.90737);
  expect("lap2D_5pt_n32.mtx", 1024, 4.0, 2112.0);
  expect("nist_ex1_freeformat.mtx", 5, 7.0, 33.335);
}

}  // namespace
}  // namespace ptxrt::test

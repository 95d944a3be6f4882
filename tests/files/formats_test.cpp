// What holds for every format.
#include <sys/stat.h>

#include <thread>

#include "files/sample_file.hpp"
#include "fuzz/damage.hpp"
#include "fuzz/readers.hpp"
#include "matrix/numbers.hpp"

namespace ptxrt::test {
namespace {

constexpr std::array file_names{"m.raw", "m.csv", "m.tsv", "m.mtx", "m.npy"};

template <class T>
std::string as_written(const char* name, const Matrix<T>& values) {
  const ScratchFolder folder;
  matrix::MatrixWriter(folder / name).write(values);
  return folder.read(name);
}

template <class T>
void expect_round_trip(const Matrix<T>& original) {
  for (const char* name : file_names) {
    EXPECT_TRUE(SampleFile(name).read<T>(as_written(name, original)) == original) << name;
  }
}

template <class T>
Matrix<T> extremes() {
  using Limits = std::numeric_limits<T>;
  return matrix_of<T>(2, 2,
                      {Limits::max(), Limits::denorm_min(), Limits::lowest(), Limits::infinity()});
}

TEST(MatrixFiles, WhatIsWrittenReadsBackExactly) {
  expect_round_trip(matrix::random_matrix<double>(2, 9000, 1));  // rows longer than the buffer
  expect_round_trip(matrix::random_matrix<float>(500, 1, 1));
  expect_round_trip(matrix::random_matrix<float>(1, 500, 1));
  expect_round_trip(extremes<float>());
  expect_round_trip(extremes<double>());
  expect_round_trip(extremes<std::int8_t>());
  expect_round_trip(extremes<std::int64_t>());
  expect_round_trip(extremes<std::uint64_t>());
}

TEST(MatrixFiles, TextIsWrittenPlainly) {
  const auto values = matrix_of(2, 2, {1., 0.1, -3., 4e20});
  EXPECT_EQ(as_written("m.dat", values), "2 2\n1 0.1\n-3 4e+20\n");
  EXPECT_EQ(as_written("m.csv", values), "1,0.1\n-3,4e+20\n");
  EXPECT_EQ(as_written("m.tsv", values), "1\t0.1\n-3\t4e+20\n");
  EXPECT_EQ(as_written("m.mtx", values),
            "%%MatrixMarket matrix array real general\n2 2\n1\n-3\n0.1\n4e+20\n");
}

TEST(MatrixFiles, ShortNumbersAreRoundedAsTheCLibraryRoundsThem) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20000; ++round) {
    std::string text = std::to_string(random()).substr(0, 1 + random() % 17);
    text.insert(random() % (text.size() + 1), random() % 4 == 0 ? "" : ".");
    text.insert(0, random() % 2, '-');
    float single = 0;
    double twice = 0;
    matrix::parse_value(text, single);
    matrix::parse_value(text, twice);
    ASSERT_EQ(single, std::strtof(text.c_str(), nullptr)) << text;
    ASSERT_EQ(twice, std::strtod(text.c_str(), nullptr)) << text;
  }
}

TEST(MatrixFiles, AMatrixThatTheMemoryCannotHoldIsRefused) {
  for (const char* name : file_names) {
    const std::string content = as_written(name, Matrix<double>(4, 4));
    SampleFile file(name);
    file.limit_bytes = 128;
    EXPECT_EQ(file.read(content).rows, 4);
    file.limit_bytes = 127;
    EXPECT_THAT(file.refusal(content), HasSubstr("the memory holds")) << name;
  }
}

Matrix<double> through_pipe(const char* name, const std::string& content) {
  const ScratchFolder folder;
  const auto path = folder / name;
  EXPECT_EQ(mkfifo(path.c_str(), 0600), 0);
  const std::jthread writer([&] { support::write_file(path, content); });
  return matrix::read_matrix<double>(path);
}

TEST(MatrixFiles, APipeIsReadAndChecked) {
  const auto values = matrix_of(1, 2, {1.5, 2.});
  for (const char* name : file_names) {
    EXPECT_EQ(through_pipe(name, as_written(name, values)), values) << name;
  }
  const std::string npy = as_written("m.npy", values);
  EXPECT_THAT(message_of([&] { return through_pipe("m.npy", npy + "x"); }),
              HasSubstr("more follow"));
  EXPECT_THAT(message_of([&] { return through_pipe("m.npy", npy.substr(0, 130)); }),
              HasSubstr("fewer follow"));
}

TEST(MatrixFiles, NotesGoToStderrUnlessSomeoneElseListens) {
  const ScratchFolder folder;
  const auto path = folder.write("m.csv", "a\n1\n");
  testing::internal::CaptureStderr();
  matrix::read_matrix<float>(path);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "ptxrt: " + path.string() + ":1: skipped the header 'a'\n");
}

TEST(MatrixFiles, DigitsThatAFloatDropsAreNoted) {
  SampleFile file("m.csv");
  for (const std::string number :
       {"0.123456789", "16777217", "1.000000000000000056e-01", "1e-60"}) {
    file.read<float>("2.5\n" + number + "\n" + number);
    EXPECT_THAT(file.notes, ElementsAre("m.csv:2: values such as " + number +
                                        " are rounded to f32; f64 keeps more digits"));
    file.read<double>("2.5\n" + number);
    EXPECT_THAT(file.notes, IsEmpty());
  }
  file.read<float>(
      "0.1,0.100000000000,1.00000001e-01,1.000000014901161194e-01,16777216,1e30,0.0000");
  EXPECT_THAT(file.notes, IsEmpty());
  for (const char* name : file_names) {
    SampleFile each(name);
    each.read<float>(as_written(name, matrix::random_matrix<float>(40, 40, 1)));
    EXPECT_THAT(each.notes, IsEmpty()) << name;
    each.read<float>(as_written(name, matrix::random_matrix<double>(3, 3, 1)));
    EXPECT_THAT(each.notes, ElementsAre(HasSubstr("rounded to f32"))) << name;
  }
}

TEST(MatrixFiles, BinaryIntegersAreNotedOnlyIfOneChanges) {
  SampleFile file("m.npy");
  file.read<float>(as_written("m.npy", matrix_of(1, 1, {1L << 24U})));
  EXPECT_THAT(file.notes, IsEmpty());
  file.read<float>(as_written("m.npy", matrix_of(1, 1, {(1L << 24U) + 1})));
  EXPECT_THAT(file.notes, ElementsAre(HasSubstr("i64 values are rounded to f32; f64 keeps")));
  file.read<double>(as_written("m.npy", matrix_of(1, 1, {(1L << 53U) + 1})));
  EXPECT_THAT(file.notes, ElementsAre("m.npy: the file's i64 values are rounded to f64"));
}

TEST(MatrixFiles, ASurrogatePairIsWholeWhereverItLies) {
  const std::string pair("\x35\xD8\x65\xDC", 4);  // U+1D465, an italic x
  SampleFile file("m.csv");
  // The reader's first piece ends after 65535 characters.
  for (std::size_t blanks = 65530; blanks < 65538; ++blanks) {
    file.read(in_utf16(std::string(blanks, '\n') + "a") + pair + in_utf16("\n1").substr(2));
    EXPECT_THAT(file.notes, ElementsAre(testing::EndsWith(R"('a\xF0\x9D\x91\xA5')")));
  }
  EXPECT_THAT(file.refusal(in_utf16("1\n2") + pair.substr(0, 2) + in_utf16("3\n").substr(2)),
              HasSubstr(R"('2\xEF\xBF\xBD3' is not a number)"));
}

TEST(MatrixFiles, AnUnknownExtensionIsRefused) {
  EXPECT_THAT(SampleFile("m.xlsx").refusal("1\n2\n"), HasSubstr("use one of .raw, .dat, .csv"));
  EXPECT_THAT(message_of([] { return as_written("m.xls", Matrix<float>(1, 1)); }),
              HasSubstr(".xls is not a matrix format"));
}

TEST(MatrixFiles, AFailedWriteLeavesTheOldFile) {
  const ScratchFolder folder;
  const auto path = folder.write("m.csv", "old");
  EXPECT_THAT(message_of([&] { matrix::MatrixWriter(path).write(Matrix<float>(0, 3)); }),
              HasSubstr("a table cannot hold a 0 x 3 matrix"));
  EXPECT_EQ(folder.read("m.csv"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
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

TEST(MatrixFiles, ADamagedFileIsReadOrRefused) {
  const auto values = matrix::random_matrix<double>(6, 6, 1);
  const auto some = AllOf(testing::Gt(0), testing::Lt(200));
  EXPECT_THAT(count_accepted_mutations(200, as_written("m.raw", values), exercise_raw), some);
  EXPECT_THAT(count_accepted_mutations(
                  200, "Title\na,b,c,d,e,\"f\"\n" + as_written("m.csv", values), exercise_csv),
              some);
  EXPECT_THAT(count_accepted_mutations(200, as_written("m.mtx", values), exercise_mtx), some);
  EXPECT_THAT(count_accepted_mutations(200, as_written("m.npy", values), exercise_npy), some);
}

}  // namespace
}  // namespace ptxrt::test

// ptxrt matmul --distributed, under mpirun.
#include <algorithm>

#include "apps/cli.hpp"
#include "matrix/files.hpp"
#include "matrix/npy.hpp"
#include "matrix/verify.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

using matrix::Matrix;

constexpr std::string_view distributed = "ptxrt matmul --distributed";

std::string mpirun(int ranks, std::string_view arguments) {
  return support::format("'{}' -n {} {} {}",
                         (source_dir() / "tests/kernels/distributed/mpirun.sh").string(), ranks,
                         distributed, arguments);
}

/// Integers, so that every product is exact.
Matrix<double> whole_numbers(std::size_t rows, std::size_t columns, std::uint64_t seed) {
  auto values = matrix::random_matrix<double>(rows, columns, seed);
  for (double& value : values.values) value = std::round(9 * value) + 0.0;
  return values;
}

/// A job's folder, with A and B in a.npy and b.npy.
class JobFolder : public Shell {
 public:
  JobFolder(std::size_t m, std::size_t n, std::size_t k)
      : a(whole_numbers(m, k, 1)), b(whole_numbers(k, n, 2)), c(matrix::reference_product(a, b)) {
    save("a.npy", matrix::converted<float>(a));
    save("b.npy", matrix::converted<float>(b));
  }

  template <class T>
  void save(std::string_view name, const Matrix<T>& values) const {
    matrix::MatrixWriter(path() / name).write(values);
  }

  /// In Fortran's order, as big-endian 16-bit integers.
  void save_foreign(std::string_view name, const Matrix<double>& values) const {
    std::string bytes =
        matrix::build_npy_header({values.rows, values.columns,
                                  matrix::ElementType::of<std::int16_t>(), std::endian::big, true});
    for (std::size_t i = 0; i < values.values.size(); ++i) {
      const auto value = static_cast<int>(values(i % values.rows, i / values.rows));
      bytes += {static_cast<char>(value >> 8), static_cast<char>(value)};
    }
    write(name, bytes);
  }

  [[nodiscard]] Matrix<double> load(std::string_view name) const {
    return matrix::read_matrix<double>(path() / name);
  }

  /// Expects one message, which may have a line of advice, and that the folder is as it was.
  void expect_failure(const std::string& command, int status, const std::string& pattern) const {
    const std::string before = state();
    const Outcome outcome = run(command, Device::emulator());
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.err, testing::MatchesRegex("ptxrt: " + pattern + "[^\n]*\n(  [^\n]*\n)?"));
    EXPECT_EQ(state(), before) << command;
  }

  [[nodiscard]] std::string state() const { return run("ls -AR; cksum out.npy").out; }

  Matrix<double> a;
  Matrix<double> b;
  Matrix<double> c;
};

using DistributedCommand = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(DistributedCommand);

TEST_P(DistributedCommand, MultipliesRaggedNpyFiles) {
  const JobFolder folder(23, 19, 29);
  for (const int ranks : gpu().device().is_emulated() ? std::vector{1, 2, 3, 4} : std::vector{2}) {
    folder.write("out.npy", "old");
    const Outcome outcome =
        folder.run(mpirun(ranks, "-i a.npy,b.npy -o out.npy --json"), gpu().device());
    ASSERT_EQ(outcome.status, 0) << outcome;
    const auto json = outcome.json();
    EXPECT_EQ(json["device"], gpu().device().name());
    EXPECT_EQ(json["correct"], true);
    EXPECT_EQ(json["ranks"].size(), ranks);
    EXPECT_EQ(json["grid"][1], ranks == 4 ? 2 : 1);
    EXPECT_EQ(folder.load("out.npy"), folder.c);
  }
  EXPECT_EQ(folder.run("ls -A").out, "a.npy\nb.npy\nout.npy\n");
}

TEST(DistributedCommandLine, TakesAnyLayoutAndAnyFormat) {
  const JobFolder folder(9, 11, 7);
  folder.save_foreign("a.npy", folder.a);
  folder.save("b.csv", folder.b);
  folder.save_foreign("c.npy", folder.c);
  const Outcome outcome = folder.run(
      mpirun(4, "-i a.npy,b.csv -e c.npy -o out.mtx --dtype f64 --kernel naive --tile 8"));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("naive f64"), HasSubstr("4 ranks in a 2 x 2 grid"),
                                 HasSubstr("correct: matches c.npy")));
  EXPECT_THAT(outcome.err, testing::MatchesRegex("ptxrt: using the CPU emulator: [^\n]*\n"));
  EXPECT_EQ(folder.load("out.mtx"), folder.c);
}

TEST(DistributedCommandLine, TakesMatricesSmallerThanTheGrid) {
  const JobFolder folder(1, 2, 1);
  folder.save("a.raw", folder.a);
  for (const std::string output : {"out.npy", "out.raw"}) {
    const Outcome outcome = folder.run(mpirun(3, "--tile 8 -i a.raw,b.npy -o " + output));
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(folder.load(output), folder.c);
  }
}

TEST(DistributedCommandLine, WithoutFilesItRunsTheBuiltInProduct) {
  const Outcome outcome = Shell().run(mpirun(3, "--json --wb-json"));
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto json = outcome.json();
  EXPECT_EQ(std::tuple(json["m"], json["k"], json["n"]), std::tuple(128, 64, 192));
  EXPECT_EQ(json["wb"].back()["data"]["correctq"], true);
}

TEST(DistributedCommandLine, AWrongAnswerNamesTheFirstBadElementOfAllRanks) {
  JobFolder folder(6, 6, 5);
  folder.c(2, 1) += 1;  // on rank 0
  folder.c(1, 4) += 1;  // on rank 1, and first
  folder.c(5, 5) += 1;
  folder.save("c.raw", folder.c);
  const Outcome outcome = folder.run(mpirun(4, "--tile 8 -i a.npy,b.npy -e c.raw"));
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("row 1, column 4"), HasSubstr("3 of 36")));
}

TEST(DistributedCommandLine, ALongKDoesNotExcuseAMissingTerm) {
  JobFolder folder(2, 2, 20000);
  folder.c(1, 1) += 1;  // on the second rank alone
  folder.save("c.npy", folder.c);
  const Outcome outcome = folder.run(mpirun(2, "-i a.npy,b.npy -e c.npy"));
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("row 1, column 1"), HasSubstr("; 1 of 4")));
}

TEST(DistributedCommandLine, TakesTableOptionsAndNotesRoundingOnce) {
  const JobFolder folder(2, 1, 1);
  Matrix<std::int32_t> a(2, 1);
  a.values = {3, (1 << 24) + 1};  // only the second rank's is rounded
  folder.save("a.npy", a);
  folder.write("b.csv", "0\n0,5\n");
  const Outcome outcome =
      folder.run(mpirun(2, "-i a.npy,b.csv -o c.csv --header-lines 1 --decimal-mark comma"),
                 Device::emulator());
  EXPECT_EQ(
      outcome.err,
      "ptxrt: a.npy: the file's i32 values are rounded to f32; --dtype f64 keeps more digits\n");
  EXPECT_EQ(folder.read("c.csv"), "1.5\n8388608\n");
}

TEST(DistributedCommandLine, APathMayHaveAColonUnderEitherIoLayer) {
  const JobFolder folder(4, 3, 5);
  ASSERT_EQ(folder.run("mkdir 12:30; mv a.npy b.npy 12:30").status, 0);
  for (const std::string layer : {"ompio", "^ompio"}) {
    folder.write("12:30/c.npy", "old");
    const Outcome outcome = folder.run("OMPI_MCA_io=" + layer + " " +
                                       mpirun(2, "-i 12:30/a.npy,12:30/b.npy -o 12:30/c.npy"));
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(folder.load("12:30/c.npy"), folder.c);
  }
}

TEST(DistributedCommandLine, AFailureOfAllRanksIsOneMessage) {
  const JobFolder folder(4, 3, 5);
  folder.expect_failure(mpirun(2, "--frob"), 2, "[^\n]*--frob");
  folder.expect_failure(mpirun(2, "--tune"), 2, "--tune does not go with --distributed");
  folder.expect_failure(mpirun(2, "-i a.npy,a.npy -o out.npy"), 2, "the dimensions disagree");
}

TEST(DistributedCommandLine, AFailureOfOneRankIsOneMessage) {
  JobFolder folder(4, 3, 5);
  folder.write("out.npy", "precious");
  folder.write("elsewhere/nothing", "");
  folder.a(3, 4) = 1e300;
  folder.save("large.npy", folder.a);
  const std::string files = "-i a.npy,b.npy -o out.npy";
  const auto second_rank = [&](std::string_view before, std::string_view after) {
    return support::format("{} : -n 1 {} {} {} {}", mpirun(1, files), before, distributed, files,
                           after);
  };
  const std::string from = "rank 1 on [^ ]*: ";
  folder.expect_failure(mpirun(2, "-i large.npy,b.npy -o out.npy"), 2,
                        from + "large.npy: [^\n]* at row 3, column 4 .from 0. does not fit in f32");
  folder.expect_failure(second_rank("env -C elsewhere", ""), 2, from + "a.npy: cannot read");
  folder.expect_failure(second_rank("", "--dtype f64"), 2, from + "the command is '--dtype f64");
  folder.expect_failure(second_rank("env -u PTXRT_DEVICE CUDA_VISIBLE_DEVICES=", ""), 3, from);
}

/// Rank 0 waits for B in a pipe, once MPI has started. Meanwhile `meddle` runs.
std::string held_up(std::string_view second_rank, std::string_view meddle) {
  constexpr std::string_view files = "-i a.npy,pipe.npy -o out.npy --tile 8";
  return support::format(
      "{} : -n 1 sh -c 'echo $$ $PPID >ids; {}; exec {} {}' & exec 3>pipe.npy; "
      "read rank launcher <ids; {}; exec 3>&-; wait $!",
      mpirun(1, files), second_rank, distributed, files, meddle);
}

TEST(DistributedCommandLine, AFailedWriteOrCtrlCLeavesTheOldFile) {
  const JobFolder folder(4, 3, 5);
  folder.write("out.npy", "precious");
  folder.write("ids", "");
  ASSERT_EQ(folder.run("mkfifo pipe.npy").status, 0);
  const std::string before = folder.state();

  const Outcome full =
      folder.run(held_up("trap \"\" XFSZ", "prlimit --pid $rank --fsize=160; cat b.npy >&3"));
  EXPECT_EQ(full.status, 2) << full;
  EXPECT_THAT(full.err, HasSubstr(": out.npy: cannot write: File too large\n"));
  EXPECT_EQ(folder.state(), before);

  const Outcome interrupted = folder.run(held_up("true", "kill -INT $launcher; wait $!"));
  EXPECT_NE(interrupted.status, 0) << interrupted;
  EXPECT_EQ(folder.state(), before);
}

}  // namespace
}  // namespace ptxrt::test

#include <zstd.h>

#include <cstring>

#include "apps/cli.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;

class Examples : public OnBothDevices {
 protected:
  void SetUp() override {
    OnBothDevices::SetUp();
    std::filesystem::copy(source_dir() / "apps/examples/tiled_product.ptx", shell.path());
  }

  /// What a command prints that ends well.
  [[nodiscard]] std::string output_of(const std::string& command) const {
    const Outcome outcome = shell.run(command, gpu().device());
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(gpu().device().name()), EndsWith("\ncorrect\n")));
    return outcome.out;
  }

  Shell shell;
};
PTXRT_ON_BOTH_DEVICES(Examples);

TEST_P(Examples, ShippedPtxPrintsTheReportAndMultipliesRaggedMatrices) {
  EXPECT_THAT(output_of("shipped_ptx --ptx tiled_product.ptx --size 37 --depth 21"),
              AllOf(HasSubstr("\ntiled_product.ptx: "), HasSubstr("37 x 21 by 21 x 37")));
}

TEST_P(Examples, ShippedPtxNoticesAWrongIndex) {
  const auto text = shell.read("tiled_product.ptx");
  shell.write("wrong.ptx",
              support::replaced(text, "%at, %row, %size, %wide", "%at, %row, %depth, %wide"));
  const Outcome outcome =
      shell.run("shipped_ptx --ptx wrong.ptx --size 37 --depth 21", gpu().device());
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("elements are wrong: C("), EndsWith("\nWRONG\n")));
}

TEST_P(Examples, MemoryHierarchyHasBothTimesOfEachVersion) {
  const auto table = output_of("memory_hierarchy --size 35");
  for (const std::string row : {"one core", "all cores", "global memory", "16 x 16", "tuned: .*"})
    EXPECT_THAT(table, ContainsRegex(row + "( +[0-9]+\\.[0-9]+){4}\n"));
}

TEST_P(Examples, BlockSizeChoosesByTheLimitsAndThenByTuning) {
  EXPECT_THAT(output_of("block_size --size 33"),
              AllOf(HasSubstr("34 x 36 by 36 x 33"), HasSubstr("by the limits: TILE=32"),
                    HasSubstr("measured 4 of 4"), HasSubstr("since it was the fastest")));
}

TEST_P(Examples, BlockSizeTakesFilesOfAnyShape) {
  shell.write("row.csv", "1,2,3\n");
  shell.write("tall.raw", "3 2\n1 2\n3 4\n5 6\n");
  shell.write("none.raw", "3 0\n");
  EXPECT_THAT(output_of("block_size --a row.csv --b tall.raw"), HasSubstr("1 x 3 by 3 x 2"));
  EXPECT_THAT(output_of("block_size --a row.csv --b none.raw"), HasSubstr("1 x 3 by 3 x 0"));
  shell.expect_refusal("block_size --a tall.raw --b row.csv", "A has 2 columns, but B has 1 rows");
}

TEST_P(Examples, WideProductAveragesItsRepeatsAndPrintsRecordsIfAsked) {
  const std::string command = "wide_product --side 19 --width 150 --repeats 4";
  EXPECT_THAT(output_of(command), AllOf(HasSubstr("CPU: transpose "), HasSubstr("upload ms"),
                                        ContainsRegex("\n +4( +[0-9.]+){2}  round trip\n"),
                                        Not(HasSubstr("block 0, thread 0"))));
  // Every 571st of the 2850 elements.
  EXPECT_THAT(output_of(command + " --records"), HasSubstr("block 2, thread 59: C(3, 121) = "));
}

TEST_P(Examples, CholeskyVersionsHasEachVersionAtEachSize) {
  const auto table = output_of("cholesky_versions --size 70");
  for (const int n : {4, 8, 17, 35, 70}) {
    for (const char* version : {"LAPACK", "single block", "per column", "blocked"})
      EXPECT_THAT(table, ContainsRegex(support::format(" {}  {} +[0-9]", n, version)));
  }
}

TEST_P(Examples, GaussianProcessPredictsAsFp64Does) {
  EXPECT_THAT(output_of("gaussian_process --size 90 --queries 20"), ContainsRegex("ptxrt +[0-9]"));
}

/// Replaces text in one zstd frame, and keeps the frame's length: stronger compression makes room,
/// and a skippable frame fills what is left of it.
void replace_in_frame(std::span<char> frame, std::string_view right, std::string_view wrong) {
  std::string text(ZSTD_getFrameContentSize(frame.data(), frame.size()), '\0');
  ZSTD_decompress(text.data(), text.size(), frame.data(), frame.size());
  if (text.find(right) == std::string::npos) return;
  text = support::replaced(text, right, wrong);
  std::array<std::uint32_t, 2> skippable{ZSTD_MAGIC_SKIPPABLE_START, 0};
  const std::size_t room = frame.size() - sizeof skippable;
  const std::size_t size = ZSTD_compress(frame.data(), room, text.data(), text.size(), 17);
  ASSERT_EQ(ZSTD_isError(size), 0) << ZSTD_getErrorName(size);
  skippable[1] = static_cast<std::uint32_t>(room - size);
  std::memcpy(&frame[size], skippable.data(), sizeof skippable);
}

/// A program's bytes, with `right` replaced by `wrong` in its plain and its compressed kernels.
std::string with_fault(std::string program, std::string_view right, std::string_view wrong) {
  constexpr std::string_view magic = "\x28\xB5\x2F\xFD";
  for (auto at = program.find(magic); at != std::string::npos; at = program.find(magic, at + 1)) {
    const std::size_t size = ZSTD_findFrameCompressedSize(&program[at], program.size() - at);
    if (ZSTD_isError(size) == 0 && ZSTD_getFrameContentSize(&program[at], size) < (1U << 24U))
      replace_in_frame({&program[at], size}, right, wrong);
  }
  return support::replaced(program, right, wrong);
}

/// Runs a copy of a program in whose kernels `right` has become `wrong`.
void expect_fault_is_noticed(const std::string& program, const std::string& arguments,
                             std::string_view right, std::string_view wrong) {
  ASSERT_EQ(right.size(), wrong.size());
  const Shell shell;
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(program);
  shell.write("faulty", with_fault(support::read_file(path), right, wrong));
  const Outcome outcome = shell.run("chmod +x faulty && ./faulty " + arguments, Device::emulator());
  EXPECT_EQ(outcome.status, 1) << program << ": " << outcome;
  EXPECT_THAT(outcome.out, EndsWith("\nWRONG\n"));
}

TEST(FaultyExample, MemoryHierarchyNoticesThreadsInTheWrongRow) {
  expect_fault_is_noticed("memory_hierarchy", "--size 9", "%tid.y;", "%tid.z;");
}

TEST(FaultyExample, BlockSizeNoticesATransposedTile) {
  expect_fault_is_noticed("block_size", "--size 9", "b_tile[i][x]", "b_tile[x][i]");
}

TEST(FaultyExample, WideProductNoticesAWrongProductAndAWrongRecord) {
  const std::string small = "--side 19 --width 150 --repeats 1";
  expect_fault_is_noticed("wide_product", small, "%ctaid.x;", "%ctaid.z;");
  expect_fault_is_noticed("wide_product", small + " --records", "a[row * k + i]", "a[i * k + row]");
}

TEST(FaultyExample, CholeskyVersionsNoticesAMissingSquareRoot) {
  expect_fault_is_noticed("cholesky_versions", "--size 9", "sqrt.rn.f32", "abs.f32    ");
}

TEST(FaultyExample, GaussianProcessNoticesAWrongPivot) {
  expect_fault_is_noticed("gaussian_process", "--size 40 --queries 5", "rsqrt.approx.ftz.f32",
                          "rcp.approx.ftz.f32  ");
}

TEST(ExampleUsage, WithoutAGpuOneLineSaysThatTheEmulatorRuns) {
  const Outcome outcome = Shell().run("cholesky_versions --size 3");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "there is no GPU, so this runs on the CPU emulator\n");

  const Outcome asked = Shell().run("cholesky_versions --size 3 --device 0");
  EXPECT_EQ(asked.status, 2) << asked;
  EXPECT_EQ(asked.out, "");
}

TEST(ExampleUsage, BadArgumentsGetOneLine) {
  const Shell shell;
  shell.expect_refusal("memory_hierarchy --fast", "'--fast' is not an option (see --help)");
  shell.expect_refusal("memory_hierarchy 64", "'64' is not an option");
  shell.expect_refusal("memory_hierarchy --size", "--size needs a value");
  for (const std::string size : {"0", "-4", "1e3", "99999999999", ""})
    shell.expect_refusal("memory_hierarchy --size '" + size + "'", "must be a whole number from 1");
  shell.expect_refusal("memory_hierarchy --size 2000000000", "no memory for this size");
  shell.expect_refusal("memory_hierarchy --device cpu", "'cpu'");
  shell.expect_refusal("shipped_ptx --ptx absent.ptx", "absent.ptx: ");
  shell.expect_refusal("block_size --a a.csv", "give both --a and --b");
  EXPECT_THAT(shell.run("wide_product --help").out, HasSubstr("[--repeats N] [--records]"));
}

}  // namespace
}  // namespace ptxrt::test

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "apps/cli.hpp"
#include "apps/npy_of.hpp"
#include "matrix/verify.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt::test {
namespace {

class SmallFiles : public Shell {
 public:
  SmallFiles() {
    write("a.raw", "2 3\n1 2 3\n4 5 6\n");
    write("b.raw", "3 2\n0.5 1\n1 0\n0 -1\n");
    write("c.raw", "2 2\n2.50 -2.00\n7.00 -2.00\n");
  }
};

using MatmulCommand = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(MatmulCommand);

TEST_P(MatmulCommand, WithoutFilesItRunsTheTiledKernelAndNeedsNoCompiler) {
  const Outcome outcome =
      Shell().run("PTXRT_CUDA_HOME=/nonexistent ptxrt --json --jit force_compile", gpu().device());
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto json = outcome.json();
  EXPECT_EQ(json["device"], gpu().device().name());
  EXPECT_EQ(json["kernel"], "tiled f32 16x16");
  EXPECT_EQ(std::tuple(json["m"], json["k"], json["n"]), std::tuple(128, 64, 192));
  EXPECT_EQ(json["correct"], true);
  EXPECT_GT(json["jit"]["ms"], 0);
  EXPECT_EQ(json["jit"]["log"].get<std::string>().empty(), gpu().device().is_emulated());
  EXPECT_EQ(json["phases"][0]["name"], "import");
}

TEST_P(MatmulCommand, MultipliesBatchesAsNumPyDoes) {
  const Shell shell;
  shell.write("a.npy", npy_of("(2, 2, 2)", "\1\2\3\4\5\6\7\10"));
  shell.write("fortran.npy", npy_of("(2, 2, 2)", "\1\5\3\7\2\6\4\10", true));
  shell.write("b.npy", npy_of("(2, 2, 1)", "\1\1\1\2"));
  shell.write("c.npy", npy_of("(2, 2, 1)", "\3\7\21\27"));
  shell.write("ones.csv", "1\n1\n");
  shell.write("sums.npy", npy_of("(2, 2, 1)", "\3\7\13\17"));
  for (const std::string files : {"a.npy,b.npy -e c.npy -o out.npy", "fortran.npy,b.npy -e out.npy",
                                  "a.npy,ones.csv -e sums.npy", "a.npy,b.npy"}) {
    const Outcome outcome = shell.run("ptxrt matmul --json -i " + files, gpu().device());
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.json()["batch"], 2);
  }
  EXPECT_THAT(shell.read("out.npy"), HasSubstr("'shape': (2, 2, 1)"));
  const Outcome wrong = shell.run("ptxrt matmul -i a.npy,b.npy -e sums.npy", gpu().device());
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.out, HasSubstr("wrong: C at matrix 1, row 0, column 0 (from 0) is 17"));
}

TEST(MatmulBatches, ThatCannotWorkAreRefusedWithTheCause) {
  const Shell shell;
  shell.write("two.npy", npy_of("(2, 1, 1)", "\1\2"));
  shell.write("three.npy", npy_of("(3, 1, 1)", "\1\2\3"));
  shell.write("none.npy", npy_of("(0, 1, 1)", ""));
  shell.write("4d.npy", npy_of("(1, 1, 1, 1)", "\1"));
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"two.npy,three.npy", "two.npy has 2 matrices, but three.npy has 3"},
           {"two.npy,two.npy -e three.npy", "the product is 2 x 1 x 1, but three.npy is 3 x 1 x 1"},
           {"two.npy,two.npy -o c.csv", "only .npy can hold a batch"},
           {"none.npy,two.npy", "the batch has no matrices"},
           {"4d.npy,two.npy", "the array has 4 dimensions"}}) {
    const Outcome outcome = shell.run("ptxrt matmul -i " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_P(MatmulCommand, TakesLibwbsFlagsAndWritesTheProduct) {
  const SmallFiles shell;
  for (const std::string kernel : {"", "--kernel fma --dtype f64", "--kernel naive", "--tile 32"}) {
    shell.write("out.raw", "old");
    const Outcome outcome = shell.run(
        "ptxrt matmul -e c.raw -i a.raw,b.raw -o out.raw -t matrix -s 1 " + kernel, gpu().device());
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("correct: matches c.raw"));
    EXPECT_EQ(shell.read("out.raw"), "2 2\n2.5 -2\n7 -2\n");
  }
}

TEST_P(MatmulCommand, ATuningIsKeptAndUsedLater) {
  const Shell shell;
  const Outcome tuned = shell.run("ptxrt matmul --tune --tuning t.json --json", gpu().device());
  ASSERT_EQ(tuned.status, 0) << tuned;
  const auto later = shell.run("ptxrt matmul --tuning t.json --json", gpu().device()).json();
  EXPECT_EQ(later["selected_by"], "tuning");
  EXPECT_EQ(later["kernel"], tuned.json()["kernel"]);
  shell.expect_refusal("ptxrt matmul --tuning missing.json", "missing.json");
}

TEST_P(MatmulCommand, PassesEveryLibwbSet) {
  const auto data = support::environment("PTXRT_TEST_DATA");
  if (!data) GTEST_SKIP() << "PTXRT_TEST_DATA is not set";
  int sets = 0;
  for (const auto& set :
       std::filesystem::directory_iterator(std::filesystem::absolute(*data) / "libwb")) {
    if (!set.is_directory()) continue;
    ++sets;
    std::vector<std::string> choices{"", "--dtype f64", "--kernel naive", "--tile 8"};
    if (gpu().device().has(Feature::wgmma)) choices.emplace_back("--kernel split");
    for (const auto& choice : choices) {
      const Outcome outcome = Shell().run(
          support::format("ptxrt matmul -i {0}/input0.raw,{0}/input1.raw -e {0}/output.raw {1}",
                          set.path().string(), choice),
          gpu().device());
      EXPECT_EQ(outcome.status, 0) << outcome;
    }
  }
  EXPECT_GT(sets, 0);
}

TEST(MatmulCommandLine, FallsBackToTheEmulatorAndSaysSoInOneLine) {
  const Outcome outcome = SmallFiles().run("ptxrt matmul -i a.raw,b.raw");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::MatchesRegex("ptxrt: using the CPU emulator: [^\n]*\n"));
  EXPECT_THAT(outcome.out, HasSubstr("correct: matches OpenBLAS"));
}

TEST(MatmulCommandLine, AWrongAnswerNamesTheFirstBadElement) {
  const SmallFiles shell;
  shell.write("c.raw", "2 2\n2.50 -2.00\n7.01 -2.10\n");  // both within libwb's 0.2
  const Outcome outcome = shell.run("ptxrt matmul -i a.raw,b.raw -e c.raw");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("row 1, column 0 (from 0) is 7, but c.raw has 7.01"),
                                 HasSubstr("2 of 4")));
  EXPECT_EQ(shell.run("ptxrt matmul -i a.raw,b.raw -e c.raw --json").json()["correct"], false);
}

TEST(MatmulCommandLine, ALongKExcusesNeitherZerosNorAMissingTerm) {
  const Shell shell;
  auto a = matrix::random_matrix<float>(2, 70000, 1);
  auto b = matrix::random_matrix<float>(70000, 2, 2);
  a(1, 9) = b(9, 0) = 0.25F;
  matrix::MatrixWriter(shell / "a.npy").write(a);
  matrix::MatrixWriter(shell / "b.npy").write(b);
  const auto against = [&](const matrix::Matrix<double>& expected) {
    matrix::MatrixWriter(shell / "c.raw").write(expected);
    return shell.run("ptxrt matmul -i a.npy,b.npy -e c.raw --json").json();
  };
  auto c = reference_product(a, b);
  const auto right = against(c);
  EXPECT_EQ(right["correct"], true);
  EXPECT_EQ(right["inconclusive_elements"], 0);
  EXPECT_EQ(against({2, 2})["correct"], false);
  const double exact = std::exchange(c(1, 0), c(1, 0) - 0.0625);
  EXPECT_NEAR(against(c)["first_mismatch"]["exact"].get<double>(), exact, 1e-9);
}

TEST(MatmulCommandLine, SaysWhenRoundingCouldHideATerm) {
  const Shell shell;
  matrix::Matrix<float> tenths(1, 20000);
  std::ranges::fill(tenths.values, 0.1F);
  matrix::MatrixWriter(shell / "a.npy").write(tenths);
  std::swap(tenths.rows, tenths.columns);
  matrix::MatrixWriter(shell / "b.npy").write(tenths);
  const Outcome outcome = shell.run("ptxrt matmul -i a.npy,b.npy --kernel naive --tile 8");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("in 1 of 1 elements, rounding could hide a missing term"));
}

TEST(MatmulCommandLine, TableOptionsApplyToAllFilesOrToOne) {
  const Shell shell;
  shell.write("a.csv", "0;1\n0;1,5;2\n");
  shell.write("b.csv", "0\n4\n0,5\n");
  shell.write("c.csv", "7,0\n");
  const std::string files = "ptxrt matmul -i a.csv,b.csv -e c.csv ";
  const Outcome outcome = shell.run(files +
                                        "--decimal-mark comma --header-lines 1 --header-lines "
                                        "./c.csv=0 --index-columns a.csv=1",
                                    Device::emulator());
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "");
  shell.expect_refusal(files + "--header-lines yes", "must be a number");
  shell.expect_refusal(files + "--index-columns typo.csv=1", "no such file");
  shell.expect_refusal(files + "--decimal-mark point --decimal-mark comma", "another value");
  shell.expect_refusal("ptxrt matmul --header-lines 1", "give -i A,B");
  shell.expect_refusal("ptxrt cholesky --size 3 --header-lines 1", "give -i A");

  shell.write("spd.csv", "0\n0,25\n");
  const Outcome solved = shell.run(
      "ptxrt cholesky -i spd.csv --solve spd.csv --solution x.csv -o u.csv --header-lines 1 "
      "--decimal-mark comma");
  ASSERT_EQ(solved.status, 0) << solved;
  EXPECT_EQ(shell.read("u.csv") + shell.read("x.csv"), "0.5\n1\n");
}

TEST(MatmulCommandLine, RoundingAnInputToF32IsNoted) {
  const Shell shell;
  matrix::Matrix<double> third(1, 1);
  third(0, 0) = 1.0 / 3;
  matrix::MatrixWriter(shell / "wide.npy").write(third);
  shell.write("one.csv", "1\n");
  for (const std::string command : {"matmul -i one.csv,wide.npy", "cholesky -i wide.npy",
                                    "cholesky -i one.csv --solve wide.npy"}) {
    EXPECT_EQ(shell.run("ptxrt " + command, Device::emulator()).err,
              "ptxrt: wide.npy: the file's f64 values are rounded to f32; --dtype f64 keeps more "
              "digits\n");
    EXPECT_EQ(shell.run("ptxrt " + command + " --dtype f64", Device::emulator()).err, "");
  }
}

TEST(MatmulCommandLine, NoOutputReplacesAnInputOrTheReference) {
  const SmallFiles shell;
  shell.write("spd.raw", "1 1\n4\n");
  shell.write("sides.raw", "1 1\n8\n");
  ASSERT_EQ(shell.run("ln -s c.raw link.raw; ln -s . here").status, 0);
  const std::string before = shell.run("cat *.raw").out;
  for (const std::string more :
       {"-e c.raw -o c.raw", "-e c.raw -o link.raw", "-e link.raw -o c.raw", "-o here/a.raw",
        "-o b.raw", "--tune --tuning c.raw -e c.raw"}) {
    shell.expect_refusal("ptxrt matmul -i a.raw,b.raw " + more, "would replace the input");
  }
  for (const std::string more : {"-o spd.raw", "-o sides.raw", "--solution here/sides.raw"}) {
    shell.expect_refusal("ptxrt cholesky -i spd.raw --solve sides.raw " + more,
                         "would replace the input");
  }
  EXPECT_EQ(shell.run("cat *.raw").out, before);
}

std::vector<nlohmann::json> records_in(const std::string& text, std::string_view type) {
  std::vector<nlohmann::json> records;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const auto record = nlohmann::json::parse(line);
    if (record.at("type") == type) records.push_back(record);
  }
  return records;
}

TEST(MatmulCommandLine, PrintsLibwbsTimers) {
  const Outcome outcome = SmallFiles().run("ptxrt matmul -i a.raw,b.raw -s lab7 --wb-json");
  ASSERT_EQ(outcome.status, 0) << outcome;
  std::vector<std::string> phases;
  std::set<std::string> ids;
  std::int64_t last_end = 0;
  for (const auto& record : records_in(outcome.out, "timer")) {
    const auto& timer = record.at("data");
    EXPECT_EQ(timer.at("idx"), phases.size());
    phases.push_back(timer.value("message", "") + ": " + timer.value("kind", ""));
    ids.insert(record.at("id"));
    EXPECT_EQ(timer.at("id"), record.at("id"));
    EXPECT_EQ(record.at("session_id"), "lab7");
    const std::int64_t start = timer.at("start_time");
    EXPECT_GE(start, last_end);
    last_end = timer.at("end_time");
    EXPECT_EQ(timer.at("elapsed_time"), last_end - start);
    EXPECT_GT(last_end, start);
    EXPECT_EQ(timer.at("end_file"), "matmul_local.cpp");
    EXPECT_THAT(timer.value("end_function", ""), testing::MatchesRegex("[a-z_]+"));
    for (const char* key : {"session_id", "mpi_rank", "stopped", "parent_id", "start_line",
                            "start_function", "start_file", "end_line"}) {
      EXPECT_TRUE(timer.contains(key)) << key;
    }
  }
  EXPECT_THAT(phases, ElementsAre("import: IO", "start: Driver", "load: Driver", "allocate: GPU",
                                  "copy in: Copy", "compute: Compute", "copy out: Copy",
                                  "free: GPU", "verify: Generic"));
  EXPECT_EQ(ids.size(), phases.size());
}

TEST(MatmulCommandLine, PrintsLibwbsLogAndSolution) {
  const SmallFiles shell;
  const auto first = [&](const std::string& arguments, std::string_view type, int status) {
    const Outcome outcome = shell.run("ptxrt matmul --wb-json " + arguments);
    EXPECT_EQ(outcome.status, status) << outcome;
    return records_in(outcome.out, type).at(0).at("data");
  };
  const auto log = records_in(shell.run("ptxrt matmul -i a.raw,b.raw --wb-json").out, "logger");
  ASSERT_GE(log.size(), 3);
  EXPECT_EQ(log[0]["data"]["message"], "device: " + to_string(Device::emulator()));
  EXPECT_EQ(log[1]["data"]["message"], "A is 2 x 3, B is 3 x 2");
  EXPECT_EQ(log[1]["data"]["level"], "Trace");

  EXPECT_EQ(first("-i a.raw,b.raw -e c.raw", "solution", 0)["correctq"], true);
  shell.write("c.raw", "2 2\n2.50 -2.00\n7.01 -2.00\n");
  const auto wrong = first("-i a.raw,b.raw -e c.raw", "solution", 1);
  EXPECT_EQ(wrong["correctq"], false);
  EXPECT_THAT(wrong.value("message", ""), HasSubstr("row 1, column 0"));
  EXPECT_EQ(first("-i a.raw,gone.raw", "solution", 2)["correctq"], false);
  EXPECT_EQ(first("-i a.raw,gone.raw", "logger", 2)["level"], "Error");

  const auto both = shell.run("ptxrt matmul -i a.raw,b.raw --wb-json --json").json();
  EXPECT_EQ(both["wb"].back()["type"], "solution");
}

TEST(MatmulCommandLine, BadInputIsOneLineAndLeavesTheOutputAlone) {
  const SmallFiles shell;
  shell.write("out.raw", "precious");
  shell.write("token.raw", "2 3\n1 2 3\n4 five 6\n");
  shell.write("few.raw", "2 3\n1 2 3\n4 5\n");
  shell.write("many.raw", "2 3\n1 2 3\n4 5 6\n7\n");
  const auto refuses = [&](const std::string& arguments, const std::string& cause) {
    shell.expect_refusal("ptxrt matmul -o out.raw " + arguments, cause);
    EXPECT_EQ(shell.read("out.raw"), "precious");
  };
  refuses("-i a.raw,a.raw", "a.raw is 2 x 3, so a.raw needs 3 rows");
  refuses("-i a.raw,b.raw -e a.raw", "the product is 2 x 2, but a.raw is 2 x 3");
  refuses("-i a.raw,gone.raw", "gone.raw: cannot read: No such file");
  refuses("-i token.raw,b.raw", "token.raw:3:3: 'five' is not a number");
  refuses("-i few.raw,b.raw", "too few values: the header says 2 x 3 = 6, but there are only 5");
  refuses("-i many.raw,b.raw", "many.raw:4:1: too many values");
  refuses("-i a.raw,b.raw --device 99", "out of range");
  refuses("-i a.raw", "two files");
  refuses("-e c.raw", "needs the inputs");
  refuses("--tile 12", "8, 16 or 32");
  refuses("--tile 8 --kernel fma", "applies to tiled and naive");
  shell.expect_refusal("ptxrt matmul -o nowhere/out.raw", "nowhere/out.raw: cannot write");
  EXPECT_EQ(shell.run("ls -A | wc -l").out, "7\n");
}

}  // namespace
}  // namespace ptxrt::test

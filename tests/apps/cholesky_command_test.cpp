#include <cmath>
#include <cstring>

#include "apps/cli.hpp"
#include "apps/npy_of.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::test {
namespace {

class TextbookFiles : public Shell {
 public:
  TextbookFiles() {
    write("a.csv", "4,12,-16\n12,37,-43\n-16,-43,98\n");
    write("b.csv", "-20,4\n-43,12\n192,-16\n");
  }
};

using CholeskyCommand = OnBothDevices;
PTXRT_ON_BOTH_DEVICES(CholeskyCommand);

TEST_P(CholeskyCommand, WritesTheFactorAndTheSolution) {
  const TextbookFiles shell;
  for (const std::string more : {"", "--kernel per-column --dtype f64", "--kernel single-block"}) {
    shell.write("u.raw", "old");
    shell.write("x.raw", "old");
    const Outcome outcome =
        shell.run("ptxrt cholesky --json -i a.csv -o u.raw --solve b.csv --solution x.raw " + more,
                  gpu().device());
    ASSERT_EQ(outcome.status, 0) << outcome;
    const auto json = outcome.json();
    EXPECT_EQ(json["device"], gpu().device().name());
    EXPECT_NEAR(json["log_determinant"], std::log(36), 1e-14);
    EXPECT_EQ(json["residual"], 0);
    EXPECT_EQ(json.at("failed_pivot"), nullptr);
    EXPECT_EQ(shell.read("u.raw"), "3 3\n2 6 -8\n0 1 5\n0 0 3\n");
    EXPECT_EQ(shell.read("x.raw"), "3 2\n1 1\n2 0\n3 0\n");
  }
}

TEST_P(CholeskyCommand, WritesTheInverse) {
  const Shell shell;
  shell.write("a.csv", "4,2\n2,2\n");
  const Outcome outcome = shell.run("ptxrt cholesky -i a.csv --inverse z.raw", gpu().device());
  EXPECT_THAT(outcome.out, HasSubstr("correct: A inv(A) = I")) << outcome;
  EXPECT_EQ(shell.read("z.raw"), "2 2\n0.5 -0.5\n-0.5 1\n");
}

/// The last `count` values of a .npy file of floats.
std::vector<float> last_floats(const std::string& file, std::size_t count) {
  std::vector<float> values(count);
  std::memcpy(values.data(), file.data() + file.size() - count * sizeof(float),
              count * sizeof(float));
  return values;
}

TEST_P(CholeskyCommand, FactorsSolvesAndInvertsABatch) {
  const Shell shell;
  shell.write("a.npy", npy_of("(2, 2, 2)", "\4\2\2\2\1\1\1\5"));
  shell.write("each.npy", npy_of("(2, 2, 1)", "\6\4\2\6"));
  shell.write("shared.csv", "6\n4\n");
  for (const auto& [sides, solutions] : std::map<std::string, std::vector<float>>{
           {"each.npy", {1, 1, 1, 1}}, {"shared.csv", {1, 1, 6.5, -0.5}}}) {
    const Outcome outcome = shell.run(
        "ptxrt cholesky --json -i a.npy -o u.npy --inverse z.npy --solution x.npy --solve " + sides,
        gpu().device());
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.json()["batch"], 2);
    EXPECT_NEAR(outcome.json()["log_determinants"][1], std::log(4), 1e-14);
    EXPECT_THAT(shell.read("x.npy"), HasSubstr("'shape': (2, 2, 1)"));
    EXPECT_EQ(last_floats(shell.read("x.npy"), 4), solutions);
  }
  EXPECT_THAT(last_floats(shell.read("u.npy"), 8), ElementsAre(2, 1, 0, 1, 1, 1, 0, 2));
  EXPECT_THAT(last_floats(shell.read("z.npy"), 4), ElementsAre(1.25, -0.25, -0.25, 0.25));
}

TEST(CholeskyBatches, NameTheMatrixAtFault) {
  const Shell shell;
  shell.write("indefinite.npy", npy_of("(2, 2, 2)", "\4\2\2\2\1\2\2\1"));
  const Outcome outcome = shell.run("ptxrt cholesky -i indefinite.npy -o u.npy; echo $?; ls");
  EXPECT_THAT(outcome.out, HasSubstr("matrix 2 (from 1): not positive definite: pivot 2"));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\n1\n"), testing::Not(HasSubstr("u.npy"))));
  EXPECT_EQ(shell.run("ptxrt cholesky --json -i indefinite.npy").json()["failed_pivots"].dump(),
            "[null,2]");

  shell.write("lopsided.npy", npy_of("(2, 2, 2)", "\4\2\2\2\5\2\1\5"));
  shell.write("three.npy", npy_of("(3, 2, 1)", "\1\1\1\1\1\1"));
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"lopsided.npy", "matrix 2 (from 1): the matrix is not symmetric"},
           {"three.npy", "2 x 1, but must be square"},
           {"indefinite.npy --solve three.npy", "B has 3 matrices, but A has 2"},
           {"indefinite.npy --inverse z.csv", "only .npy can hold a batch"},
           {"indefinite.npy --inverse indefinite.npy", "indefinite.npy"},
           {"indefinite.npy --compare", "are for one matrix"}}) {
    const Outcome refused = shell.run("ptxrt cholesky -i " + arguments);
    EXPECT_EQ(refused.status, 2) << arguments;
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

TEST_P(CholeskyCommand, ComparesTheKernelsWithLapackAndNeedsNoCompiler) {
  const Outcome outcome = Shell().run(
      "PTXRT_CUDA_HOME=/nonexistent ptxrt cholesky --size 70 --compare --json", gpu().device());
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto json = outcome.json();
  std::vector<std::string> names;
  for (const auto& version : json["versions"]) {
    names.push_back(version["name"]);
    EXPECT_EQ(version["correct"], true);
    EXPECT_GT(version["residual"], 0);
    EXPECT_DOUBLE_EQ(version["speed_up"].get<double>() * version["ms"].get<double>(),
                     json["versions"][0]["ms"]);
  }
  EXPECT_THAT(names, ElementsAre("LAPACK on the CPU", "single-block", "per-column", "auto"));
}

TEST_P(CholeskyCommand, TheSeedDecidesTheMatrix) {
  const auto log_determinant = [&](const std::string& seed) {
    return Shell()
        .run("ptxrt cholesky --json --size 9 " + seed, gpu().device())
        .json()["log_determinant"];
  };
  EXPECT_EQ(log_determinant(""), log_determinant("--seed 1"));
  EXPECT_NE(log_determinant(""), log_determinant("--seed 2"));
}

TEST_P(CholeskyCommand, AFailedPivotIsNamedAndNothingIsWritten) {
  const TextbookFiles shell;
  for (const auto& [content, pivot, cause] :
       {std::tuple("1,2,0\n2,1,0\n0,0,1\n", 2, "leading 2 x 2 block"),
        {"1,0,0\n0,1,0\nnan,0,1\n", 3, "row 1, column 3 is nan"},
        {"1,0,0\n0,inf,0\n0,0,1\n", 2, "row 2, column 2 is inf"},
        {"-1,0,0\n0,1,0\n0,0,1\n", 1, "row 1, column 1 is -1"}}) {
    shell.write("bad.csv", content);
    shell.write("u.raw", "old");
    const std::string command = "ptxrt cholesky -i bad.csv -o u.raw --solve b.csv --solution x.raw";
    EXPECT_THAT(shell.run(command, gpu().device()).out, HasSubstr(cause));
    const Outcome outcome = shell.run(command + " --json", gpu().device());
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.json()["failed_pivot"], pivot);
    EXPECT_EQ(outcome.json().at("log_determinant"), nullptr);
    EXPECT_EQ(shell.read("u.raw"), "old");
    EXPECT_FALSE(exists(shell / "x.raw"));
  }
}

TEST_P(CholeskyCommand, ATuningIsKeptAndUsedLater) {
  const Shell shell;
  const std::string command = "ptxrt cholesky --size 20 --tuning t.json --json";
  ASSERT_EQ(shell.run(command + " --tune", gpu().device()).status, 0);
  EXPECT_EQ(shell.run(command, gpu().device()).json()["selected_by"], "tuning");
}

/// Holds the command to one line of the table that comes with the matrices.
void expect_as_listed(const std::filesystem::path& file, const std::string& listed,
                      const Device& device) {
  const auto number_after = [&](const std::string& label) {
    return std::stod(listed.substr(listed.find(label) + label.size()));
  };
  const Outcome outcome =
      Shell().run("ptxrt cholesky --json --dtype f64 -i " + file.string(), device);
  if (listed.starts_with("SPD")) {
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_NEAR(outcome.json()["log_determinant"], number_after("logdet="), 1e-6);
  } else if (listed.starts_with("symmetric")) {
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_EQ(outcome.json()["failed_pivot"], number_after("pivot "));
  } else {
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err,
                HasSubstr(listed == "not square" ? "must be square" : "not symmetric"));
  }
}

TEST_P(CholeskyCommand, AgreesWithTheListedResultsOfRealMatrices) {
  const auto data = support::environment("PTXRT_TEST_DATA");
  if (!data) GTEST_SKIP() << "PTXRT_TEST_DATA is not set";
  const auto folder = std::filesystem::path(*data) / "mtx";
  const std::string table = support::read_file(folder / "SOURCES.tsv");
  std::size_t tried = 0;
  for (const auto line : support::split(table, '\n')) {
    const auto cells = support::split(line, '\t');
    if (cells.size() < 9 || !cells[0].ends_with(".mtx")) continue;
    const bool large = std::stoi(std::string(cells[6])) > 100 && !cells[8].starts_with("not");
    if (large && GetParam() == Where::emulator) continue;
    SCOPED_TRACE(cells[0]);
    expect_as_listed(folder / cells[0], std::string(cells[8]), gpu().device());
    ++tried;
  }
  EXPECT_GT(tried, 10);
}

TEST(CholeskyInput, AnAsymmetricFileNeedsItsTriangleNamed) {
  const Shell shell;
  shell.write("a.csv", "4,0.5,1\n0.6,4,2\n1,-2,5\n");
  const Outcome refused = shell.run("ptxrt cholesky -i a.csv");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err,
              AllOf(HasSubstr("row 2, column 3 (from 1) is 2, but row 3, column 2 is -2"),
                    HasSubstr("--triangle upper or --triangle lower")));

  shell.write("l.mtx",
              "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 4\n2 1 2\n2 2 5\n");
  EXPECT_THAT(shell.run("ptxrt cholesky -i l.mtx").err,
              HasSubstr("only the lower triangle: give --triangle lower"));
  EXPECT_EQ(shell.run("ptxrt cholesky -i l.mtx --triangle lower -o u.raw").status, 0);
  EXPECT_EQ(shell.read("u.raw"), "2 2\n2 1\n0 2\n");
  shell.write("u.csv", "4,2\nnan,5\n");
  EXPECT_EQ(shell.run("ptxrt cholesky -i u.csv --triangle upper").status, 0);
}

TEST(CholeskyInput, RoundingIsNoAsymmetry) {
  const Shell shell;
  const auto status = [&](const std::string& above, const std::string& below) {
    shell.write("a.csv", "2," + above + "\n" + below + ",2\n");
    return shell.run("ptxrt cholesky --dtype f64 -i a.csv").status;
  };
  EXPECT_EQ(status("0.30000000000000004", "0.3"), 0);
  EXPECT_EQ(status("0.333333", "0.333334"), 0);
  EXPECT_EQ(status("0.333333000000", "0.333334000000"), 2);
  EXPECT_EQ(status("0.5", "0.6"), 2);
}

TEST(CholeskyInput, WhatMakesNoSenseIsRefused) {
  const TextbookFiles shell;
  shell.write("nan.csv", "1\nnan\n3\n");
  shell.write("short.csv", "1\n2\n");
  shell.expect_refusal("ptxrt cholesky -i b.csv", "3 x 2, but must be square");
  shell.expect_refusal("ptxrt cholesky -i a.csv --size 3", "-i or --size, not both");
  shell.expect_refusal("ptxrt cholesky --size 3 --triangle upper", "give -i A");
  shell.expect_refusal("ptxrt cholesky --size 4294967296", "do not fit");
  shell.expect_refusal("ptxrt cholesky -i a.csv --solution x.csv", "needs --solve");
  shell.expect_refusal("ptxrt cholesky -i a.csv --solve short.csv", "needs 3 rows, but is 2 x 1");
  shell.expect_refusal("ptxrt cholesky -i a.csv --solve nan.csv",
                       "row 2, column 1 (from 1) is nan");
  shell.expect_refusal("ptxrt cholesky -i a.csv --solve b.csv -o x.csv --solution ./x.csv",
                       "both name");
  shell.expect_refusal("ptxrt cholesky -i a.csv -o no/such/u.csv", "no/such/u.csv");
}

}  // namespace
}  // namespace ptxrt::test
